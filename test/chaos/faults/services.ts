import type { Link } from '../stage/link.js';
import type { Service } from '../stage/service.js';
import { ROLES, type Stage } from '../stage/stage.js';
import type { Random } from '../random.js';
import { freezing, verify, type Blow, type Kind } from './kind.js';

const killing = (service: Service): Blow => ({
  target: service.name,
  hit: async () => verify((await service.stop('SIGKILL')) === 'SIGKILL', `${service.name} was killed`),
  heal: () => service.start(),
});

function restarting(service: Service): Blow {
  let exited: Promise<unknown>;
  return {
    target: service.name,
    stopped: service.pid,
    hit: () => void (exited = service.stop('SIGTERM')),
    async heal() {
      const how = await exited;
      await service.start();
      verify(how === 0, `${service.name} stopped with 0, as it gave ${String(how)}`);
    },
  };
}

/** The rest of the mesh is to work without any one process, also without the only registry. */
export const OF_PROCESSES = ROLES.flatMap((role) => {
  const kind = (how: string, span: Kind['span'], blow: (service: Service) => Blow): Kind => ({
    name: `${how}-${role}`,
    span,
    redundant: true,
    aim: (stage, random) => blow(random.pick(stage.services[role])),
  });
  const freeze = ({ name, pid }: Service) => freezing(name, pid);
  return [
    kind('kill', 'gone', killing),
    kind('pause', 'brief', freeze),
    kind('freeze', 'long', freeze),
    kind('restart', 'instant', restarting),
  ];
});

function cuts(name: string, find: (stage: Stage, random: Random) => [string, Link]): Kind[] {
  const kind = (how: string, span: Kind['span'], blow: (link: Link) => Omit<Blow, 'target'>): Kind => ({
    name: `${how}-${name}`,
    span,
    redundant: true,
    aim(stage, random) {
      const [target, link] = find(stage, random);
      return { target, ...blow(link) };
    },
  });
  return [
    kind('reset', 'instant', (link) => ({
      hit: () => verify(link.reset() > 0, 'a connection was cut'),
      heal: () => undefined,
    })),
    kind('blackhole', 'long', (link) => ({
      hit: () => link.swallow(),
      heal: () => verify(link.mend() > 0, 'something was held up'),
    })),
  ];
}

export const OF_CONNECTIONS = [
  ...ROLES.flatMap((role) => cuts(role, (stage) => [`${role}-1 to NATS`, stage.toNats[role]])),
  ...cuts('redis', (stage) => ['state-1 to Redis', stage.toRedis]),
  ...cuts('client', ({ toGateways }, random) => {
    const link = random.pick(toGateways);
    return [`clients to gateway-${toGateways.indexOf(link) + 1}`, link];
  }),
];
