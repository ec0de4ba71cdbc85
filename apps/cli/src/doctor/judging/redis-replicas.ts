import type { RedisFacts, RedisNode } from '#state';
import { fault, ok, said, warning, type Finding } from '../finding.js';

/** A replica reports once a second. */
const MOST_SILENCE = 3;
const REVIVE = 'Start the replicas that are down, and check their replicaof and masterauth.';

const onlineOf = ({ info }: RedisNode): number =>
  Object.values(info).filter((line) => Number(/,state=online,.*lag=(\d+)/.exec(line ?? '')?.[1]) <= MOST_SILENCE)
    .length;

function judgePrimary(primary: RedisNode, { awaited, kind }: RedisFacts): Finding {
  const online = onlineOf(primary);
  const has = `Redis at ${primary.address} has ${online} ${online === 1 ? 'replica' : 'replicas'} online`;
  if (online < awaited) {
    const message = `${has}, and HANDBRAIN_REDIS_REPLICAS is ${awaited}, so no write is acknowledged.`;
    return fault('replicas', message, `${REVIVE} Or lower the setting.`);
  }
  if (online < Number(primary.info.connected_slaves))
    return warning('replicas', `${has}, and others that are silent or still copying.`, `If that lasts: ${REVIVE}`);
  if (online === 0 && kind === 'sentinel') return warning('replicas', `${has}, so none can take over.`, REVIVE);
  if (online > 0 && awaited === 0) {
    const message = `${has}, but state waits for none, so a failover can lose acknowledged work.`;
    return warning(
      'replicas',
      message,
      'Give it at least two replicas. Set HANDBRAIN_REDIS_REPLICAS=1 for state, and restart it.',
    );
  }
  return ok('replicas', `${has}, and state waits for ${awaited}.`);
}

function judgeSentinel({ address, quorum = '', info }: RedisNode, { name = '', named }: RedisFacts): Finding {
  const who = `The sentinel at ${address}`;
  const line = Object.values(info).find((text) => text?.startsWith(`name=${name},`));
  if (!line) {
    const remedy =
      'End HANDBRAIN_REDIS_URL with the name in its "sentinel monitor" line, and name only sentinels in it.';
    return fault('replicas', `${who} knows no primary ${JSON.stringify(name)}.`, remedy);
  }
  if (!quorum.startsWith('OK')) {
    const remedy = 'Start the sentinels that are down. Run three, with a quorum of 2.';
    return fault('replicas', `${who} could not fail over: ${said(quorum)}.`, remedy);
  }
  const known = Number(/,slaves=(\d+)/.exec(line)?.[1]);
  const online = Math.max(0, ...named.map(onlineOf));
  if (online < known) {
    const remedy = `${REVIVE} If one is gone for good, run "SENTINEL RESET ${name}" on each sentinel.`;
    return warning('replicas', `${who} knows ${known} replicas, of which ${known - online} cannot take over.`, remedy);
  }
  return ok('replicas', `${who} has its quorum.`);
}

function judgeCluster(nodes: RedisNode[]): Finding[] {
  const findings: Finding[] = [];
  if (nodes.some(({ cluster }) => cluster && !cluster.info.includes('cluster_state:ok'))) {
    const remedy = 'Start the nodes that are down. If slots have no node, run "redis-cli --cluster fix HOST:PORT".';
    findings.push(fault('replicas', 'The Redis cluster is down, as not every slot is served.', remedy));
  }
  // Only the two nodes that take part know of a move.
  const moving = new Set(nodes.flatMap(({ cluster }) => cluster?.nodes.match(/(?<=\[)\d+(?=-[<>]-)/g) ?? []));
  if (moving.size > 0) {
    const message = `The Redis cluster is moving slots (${[...moving].slice(0, 5).join(', ')}). Work in them may wait.`;
    const remedy = 'Let the move end. If it was broken off, run "redis-cli --cluster fix HOST:PORT".';
    findings.push(warning('replicas', message, remedy));
  }
  return findings.length > 0 ? findings : [ok('replicas', 'The Redis cluster serves every slot.')];
}

/** Whether the URL is of the kind that its servers are. */
function judgeKind({ address, info, cluster }: RedisNode, { kind }: RedisFacts): Finding[] {
  const wrong = (is: string, remedy: string): Finding[] => [
    fault('connections', `Redis at ${address} is ${is}.`, `HANDBRAIN_REDIS_URL must ${remedy}.`),
  ];
  if (info.sentinel_masters) return wrong('a sentinel', 'be like redis+sentinel://:PASSWORD@HOST:26379/NAME');
  if (cluster) return kind === 'cluster' ? [] : wrong('a cluster', 'start with redis+cluster://');
  if (kind === 'cluster') return wrong('not a cluster', 'start with redis://');
  return kind === 'single' && info.role === 'slave' ? wrong('a replica', 'name its primary, or the sentinels') : [];
}

export function judgeReplication(facts: RedisFacts): Finding[] {
  const answers = ({ fault }: RedisNode): boolean => fault === undefined;
  const nodes = [...facts.named, ...facts.others].filter(answers);
  return [
    ...facts.named.filter(answers).flatMap((node) => judgeKind(node, facts)),
    ...nodes.filter(({ info }) => info.role === 'master').map((primary) => judgePrimary(primary, facts)),
    ...facts.sentinels.filter(answers).map((sentinel) => judgeSentinel(sentinel, facts)),
    ...(nodes.some(({ cluster }) => cluster) ? judgeCluster(nodes) : []),
  ];
}
