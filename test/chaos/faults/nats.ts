import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { jetstream, jetstreamManager, type JetStreamManager, type StreamConfig } from '@nats-io/jetstream';
import { connect, type NatsConnection } from '@nats-io/transport-node';
import { serversIn } from '#channels';
import { streams } from '#contracts';
import type { NatsCluster } from '../../support/clusters.js';
import type { Backing } from '../../support/mesh.js';
import { until } from '../../support/up.js';
import { verify, type Blow, type Kind } from './kind.js';
import { ALL_WAYS, lasting, nameOf, WAYS, type Way } from './servers.js';

const STORED = [streams.work, streams.inbox, streams.output];

async function inNats<T>(cluster: NatsCluster, use: (manager: JetStreamManager, nats: NatsConnection) => Promise<T>) {
  const nats = await connect(serversIn(cluster.url, 'The URL'));
  return use(await jetstreamManager(nats, { checkAPI: false }), nats).finally(() => nats.close());
}

/** A node that does not lead the work queue. */
const ofNode = (way: Way): Kind => ({
  name: `${way}-nats`,
  span: WAYS[way].span,
  redundant: true,
  async aim({ nats }, random) {
    const leader = await nats.leaderOf(streams.work.name);
    return WAYS[way].blow(random.pick(nats.nodes.filter((node) => node !== leader)));
  },
});

const ofLeader = (way: Way): Kind => ({
  name: `${way}-leader`,
  span: WAYS[way].span,
  redundant: true,
  async aim({ nats }, random) {
    const { name } = random.pick([streams.work, ...STORED]);
    const leader = await nats.leaderOf(name);
    const blow = { ...WAYS[way].blow(leader), target: `${nameOf(leader)}, of ${name}` };
    const election = () => until(`${name} has a new leader`, async () => (await nats.leaderOf(name)) !== leader);
    return way === 'kill' || way === 'freeze' ? lasting(blow, election) : blow;
  },
});

/** `rm` fails if there was no store. */
const wiping = (nodes: Backing[]): Blow => ({
  target: nodes.map(nameOf).join(),
  async hit() {
    await Promise.all(nodes.map((node) => node.stop('SIGKILL')));
    for (const { options } of nodes) await rm(join(options.dir, 'jetstream'), { recursive: true });
  },
  heal: () => Promise.all(nodes.map((node) => node.start())),
});

const wipingAll: Kind = {
  name: 'wipe-all-nats',
  span: 'gone',
  redundant: false,
  aim({ nats }) {
    const began = Date.now();
    const after = async () => {
      await nats.leaderOf(streams.work.name);
      const { created } = await inNats(nats, (manager) => manager.streams.info(streams.work.name));
      verify(Date.parse(created) > began, 'the work queue was made anew');
    };
    return { ...wiping(nats.nodes), after };
  },
};

/** A limit of one byte drops what a stream holds, and has it refuse all that comes. */
const filling: Kind = {
  name: 'fill-nats',
  span: 'long',
  redundant: false,
  async aim({ nats: cluster }) {
    const limit = (manager: JetStreamManager, name: string, { max_bytes, discard }: Partial<StreamConfig>) =>
      manager.streams.update(name, { max_bytes, discard });
    const before = await inNats(cluster, (manager) =>
      Promise.all(STORED.map(({ name }) => manager.streams.info(name))),
    );
    return {
      target: STORED.map(({ name }) => name).join(),
      hit: () =>
        inNats(cluster, async (manager, nats) => {
          for (const { name } of STORED) await limit(manager, name, { max_bytes: 1, discard: 'new' });
          const publish = () => jetstream(nats).publish(`${streams.work.prefix}.nobody`, '{}').catch(String);
          await until('the work queue is full', async () => /maximum bytes/.test(JSON.stringify(await publish())));
        }),
      heal: () =>
        inNats(cluster, (manager) => Promise.all(before.map(({ config }) => limit(manager, config.name, config)))),
    };
  },
};

export const OF_NATS: Kind[] = [
  ...ALL_WAYS.map(ofNode),
  ...ALL_WAYS.map(ofLeader),
  { name: 'wipe-nats', span: 'gone', redundant: true, aim: ({ nats }, random) => wiping([random.pick(nats.nodes)]) },
  wipingAll,
  filling,
];
