import { ask } from '../../support/clusters.js';
import type { Backing } from '../../support/mesh.js';
import { until } from '../../support/up.js';
import type { Stage } from '../stage/stage.js';
import { verify, type Kind } from './kind.js';
import { ALL_WAYS, lasting, nameOf, WAYS, type Way } from './servers.js';

const setDownAfter = ({ redis }: Stage, millis: number): Promise<unknown> =>
  Promise.all(
    redis.sentinels.map((one) => ask(one, 'SENTINEL', 'SET', 'handbrain', 'down-after-milliseconds', millis)),
  );

const withFailover = (way: Way): Kind => ({
  name: `${way}-primary`,
  span: WAYS[way].span,
  redundant: true,
  async aim({ redis }) {
    const primary = await redis.primary();
    const failover = () => until('a replica is promoted', async () => (await redis.primary()) !== primary);
    return lasting(WAYS[way].blow(primary), failover);
  },
});

/** The old primary goes on serving until it is told. */
const switching: Kind = {
  name: 'switch-primary',
  span: 'gone',
  redundant: true,
  async aim({ redis }, random) {
    const [primary, sentinel] = [await redis.primary(), random.pick(redis.sentinels)];
    const isReplica = async () => (await ask<string[]>(primary, 'ROLE').catch(() => []))[0] === 'slave';
    return {
      target: nameOf(primary),
      hit: () => until('a failover begins', () => ask(sentinel, 'SENTINEL', 'FAILOVER', 'handbrain').catch(() => '')),
      heal: () => until('a replica is promoted', async () => (await redis.primary()) !== primary),
      after: () => until('the old primary is a replica', isReplica),
    };
  },
};

async function hearsFromPrimary(sentinel: Backing): Promise<boolean> {
  const said = String(await ask<unknown>(sentinel, 'SENTINEL', 'master', 'handbrain'));
  return said.includes('flags,master,') && said.includes('last-ping-sent,0,');
}

/** The sentinels are told to be patient, so the same primary comes back. */
const withoutFailover = (name: string, way: Way): Kind => ({
  name,
  span: WAYS[way].span,
  redundant: false,
  async aim(stage) {
    const { redis } = stage;
    const primary = await redis.primary();
    await setDownAfter(stage, 600_000);
    const after = async () => {
      for (const one of redis.sentinels) await until('a sentinel hears the primary', () => hearsFromPrimary(one));
      await setDownAfter(stage, stage.downAfter);
      verify((await redis.primary()) === primary, 'the primary stayed the same');
    };
    return { ...WAYS[way].blow(primary), after };
  },
});

const ofReplica = (way: Way): Kind => ({
  name: `${way}-replica`,
  span: WAYS[way].span,
  redundant: true,
  async aim({ redis }, random) {
    const primary = await redis.primary();
    return WAYS[way].blow(random.pick(redis.nodes.filter((node) => node !== primary)));
  },
});

const refusedWrites = async (node: Backing): Promise<number> =>
  Number(/errorstat_OOM:count=(\d+)/.exec(await ask(node, 'INFO', 'errorstats'))?.[1] ?? 0);

const filling: Kind = {
  name: 'fill-redis',
  span: 'long',
  redundant: false,
  async aim({ redis }) {
    const primary = await redis.primary();
    const before = await refusedWrites(primary);
    return {
      target: nameOf(primary),
      hit: () => ask(primary, 'CONFIG', 'SET', 'maxmemory', 1),
      heal: () => ask(primary, 'CONFIG', 'SET', 'maxmemory', 0),
      after: async () => verify((await refusedWrites(primary)) > before, 'Redis refused a write of the mesh'),
    };
  },
};

export const OF_REDIS = [
  withFailover('kill'),
  withFailover('freeze'),
  switching,
  withoutFailover('crash-primary', 'kill'),
  withoutFailover('pause-primary', 'pause'),
  withoutFailover('stall-primary', 'freeze'),
  withoutFailover('restart-primary', 'restart'),
  ...ALL_WAYS.map(ofReplica),
  filling,
];
