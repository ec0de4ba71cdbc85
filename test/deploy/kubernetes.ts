import { mkdir } from 'node:fs/promises';
import { connect } from 'node:net';
import { once } from 'node:events';
import { parseArgs, parseEnv } from 'node:util';
import { until } from '../support/up.js';
import { isWorkload, render, type Manifest, type PodContainer } from './helm.js';
import { Container, ENTRYPOINT, IMAGE_ENV, outputOf, ownPorts, type Machine, type Variables } from './machine.js';

const TEXT = { type: 'string' } as const;
const OPTIONS = { 'from-env-file': TEXT, 'from-file': TEXT, namespace: TEXT };

/** Runs one pod of each workload that the chart renders, as a process, once that is asked for. */
export class Kubernetes {
  readonly secrets = new Map<string, Record<string, string | undefined>>();
  /** Where the servers outside the chart are. */
  readonly servers: Variables = {};
  readonly pods = new Map<string, Container>();
  manifests: Manifest[] = [];

  /** `values` are added to those of each install. */
  constructor(
    private readonly machine: Machine,
    private readonly values: object,
  ) {}

  readonly helm = async ({ args: [verb, ...args] }: { args: string[] }): Promise<string> => {
    if (verb !== 'install') throw new Error(`No stand-in for helm ${verb}`);
    this.manifests = render(args, this.values);
    const services = this.manifests.filter((one) => isWorkload(one) && !one.metadata.name.includes('-worker-'));
    for (const { metadata } of services) await this.start(metadata.name);
    return '';
  };

  readonly kubectl = async ({ args, input }: { args: string[]; input: string }): Promise<string> => {
    const end = args.includes('--') ? args.indexOf('--') : args.length;
    const { values, positionals } = parseArgs({ args: args.slice(0, end), options: OPTIONS, allowPositionals: true });
    const [verb, name = ''] = [positionals.slice(0, -1).join(' '), positionals.at(-1)?.replace('deploy/', '')];
    if (verb === 'exec') return outputOf(this.pod(name).exec(args.slice(end + 1)));
    if (verb === 'rollout status') await this.ready(name);
    else if (verb === 'create secret generic') {
      const key = values['from-file']?.split('=')[0];
      this.secrets.set(name, key ? { [key]: input } : parseEnv(input));
    } else throw new Error(`No stand-in for kubectl ${args.join(' ')}`);
    return '';
  };

  pod(name: string): Container {
    const pod = this.pods.get(name);
    if (!pod) throw new Error(`${name} has no pod`);
    return pod;
  }

  async ready(name: string): Promise<void> {
    if (!this.pods.has(name)) await this.start(name);
    await this.pod(name).process.ready();
    await until(`${name} is ready`, () => this.passes(name, 'readinessProbe'));
  }

  async passes(name: string, probe: 'livenessProbe' | 'readinessProbe'): Promise<boolean> {
    const {
      ports,
      [probe]: { httpGet, tcpSocket },
    } = this.containerOf(name);
    const declared = ports.find((port) => port.name === (httpGet ?? tcpSocket)?.port)?.containerPort;
    const port = this.pod(name).here(String(declared));
    if (httpGet)
      return fetch(`http://127.0.0.1:${port}${httpGet.path}`).then(
        ({ ok }) => ok,
        () => false,
      );
    const socket = connect(Number(port), '127.0.0.1');
    return once(socket, 'connect').then(
      () => Boolean(socket.destroy()),
      () => false,
    );
  }

  private containerOf(name: string): PodContainer {
    const workload = this.manifests.find((one) => isWorkload(one) && one.metadata.name === name);
    if (!workload) throw new Error(`The chart has no ${name}`);
    return workload.spec.template.spec.containers[0];
  }

  private async start(name: string): Promise<void> {
    const { args, env, ports, volumeMounts } = this.containerOf(name);
    const places = { ...this.servers, ...(await ownPorts(...ports.map(({ containerPort }) => containerPort))) };
    for (const { name: volume, mountPath } of volumeMounts.filter((mount) => mount.name !== 'tmp')) {
      places[mountPath] = this.machine.path(`volumes/${volume}`);
      await mkdir(places[mountPath], { recursive: true });
    }
    const variables = { ...IMAGE_ENV };
    for (const { name: variable, value, valueFrom: { fieldRef, secretKeyRef: ref } = {} } of env) {
      const found = ref
        ? this.secrets.get(ref.name)?.[ref.key]
        : fieldRef?.fieldPath === 'metadata.name'
          ? `${name}-0`
          : value;
      if (found !== undefined) variables[variable] = found;
      else if (!ref?.optional) throw new Error(`${name} cannot start without ${variable}`);
    }
    this.pods.set(name, new Container(this.machine, [...ENTRYPOINT, ...args], variables, places).start());
  }
}
