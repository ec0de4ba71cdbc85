import { FORMAT } from '#contracts';
import type { RedisFacts, RedisNode } from '#state';
import { fault, ok, said, unchecked, warning, type Finding } from '../finding.js';
import { START_A_RUNTIME } from './gateway.js';
import { judgeAccess, judgeNode } from './redis-node.js';
import { judgeReplication } from './redis-replicas.js';

const SENTINEL_LOGIN = 'HANDBRAIN_REDIS_SENTINEL_PASSWORD';

/** One that is away is only a warning if the mesh can do without it. */
function judgeSilence(who: string, { fault: why = '' }: RedisNode, login: string, isNeeded: boolean): Finding {
  if (/^(NOAUTH|WRONGPASS)/.test(why))
    return fault('credentials', `${who} refuses the login.`, `Put its password in ${login}.`);
  if (why.startsWith('NOPERM'))
    return fault('credentials', `${who} forbids a command: ${said(why)}.`, 'Allow it to the user, with "ACL SETUSER".');
  const remedy = /certificate|ssl|tls/i.test(why)
    ? 'Correct HANDBRAIN_REDIS_CA, _CERT and _KEY, or renew the certificate that has expired.'
    : `Start it, or correct ${isNeeded ? 'HANDBRAIN_REDIS_URL' : 'the address by which it is known'}.`;
  return (isNeeded ? fault : warning)('connections', `${who} cannot be reached: ${said(why)}.`, remedy);
}

function judgeMesh({ mesh }: RedisFacts, areServersSound: boolean): Finding[] {
  if (mesh === null) return [ok('format', 'Redis holds no mesh yet.')];
  if ('fault' in mesh) {
    const message = `The data in Redis cannot be read: ${said(mesh.fault)}.`;
    return areServersSound
      ? [fault('format', message, 'Let Redis finish loading, and allow the user all keys under "handbrain:".')]
      : [unchecked('format', message, 'Mend the faults of Redis first.')];
  }
  const { format, partitions, owned, restoring } = mesh;
  if (format > FORMAT)
    return [
      fault('format', `The data has format ${format}, and this version reads up to ${FORMAT}.`, 'Upgrade Handbrain.'),
    ];
  if (restoring !== undefined)
    return [fault('format', 'A restore has not finished.', 'Wait for it, or run "handbrain restore" again.')];
  return [
    ok('format', `The data has format ${format}.`),
    owned < partitions
      ? fault('partitions', `${partitions - owned} of ${partitions} partitions have no owner.`, START_A_RUNTIME)
      : ok('partitions', 'Every partition has an owner.'),
  ];
}

export function judgeRedis(facts: RedisFacts, now: number): Finding[] {
  const { sentinels, named, others } = facts;
  const areAllAway = (nodes: RedisNode[]): boolean => nodes.every(({ fault }) => fault !== undefined);
  const ofSentinel = (node: RedisNode): Finding[] => {
    const who = `The sentinel at ${node.address}`;
    if (node.fault === undefined) return judgeAccess(who, node, SENTINEL_LOGIN, now);
    return [judgeSilence(who, node, SENTINEL_LOGIN, areAllAway(sentinels))];
  };
  const ofNode = (node: RedisNode): Finding[] =>
    node.fault === undefined
      ? judgeNode(node, now)
      : [judgeSilence(`Redis at ${node.address}`, node, 'HANDBRAIN_REDIS_URL', areAllAway(named))];
  const findings = [
    ...sentinels.flatMap(ofSentinel),
    ...[...named, ...others].flatMap(ofNode),
    ...judgeReplication(facts),
  ];
  return [...findings, ...judgeMesh(facts, !findings.some(({ level }) => level === 'fault'))];
}
