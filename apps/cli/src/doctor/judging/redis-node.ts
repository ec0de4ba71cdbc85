import type { RedisNode } from '#state';
import { fault, ok, size, unchecked, warning, type Finding } from '../finding.js';
import { judgeCertificate } from './credentials.js';
import { judgeVersion } from './versions.js';

const set = (...settings: string[]): string =>
  `Run "CONFIG SET ${settings.join(' ')}" on it, and put the same in its configuration file.`;

function judgeSync(who: string, { info, config }: RedisNode): Finding {
  const loses = `${who} can lose acknowledged work in a crash`;
  if (info.aof_enabled === '0')
    return fault('fsync', `${loses}, as appendonly is off.`, set('appendonly yes', 'appendfsync always'));
  if (info.aof_last_write_status === 'err' || info.aof_last_bgrewrite_status === 'err') {
    const remedy = 'Make its folder writable, with free space, and run "BGREWRITEAOF". Its log has the cause.';
    return fault('fsync', `${who} fails to write its append-only file.`, remedy);
  }
  if (!config) {
    const remedy = 'Allow this user "+config|get", or ask its provider whether appendfsync is always.';
    return unchecked('fsync', `${who} forbids CONFIG, so there is no telling when it syncs.`, remedy);
  }
  if (config.appendfsync !== 'always')
    return fault('fsync', `${loses}, as appendfsync is ${String(config.appendfsync)}.`, set('appendfsync always'));
  if (config['no-appendfsync-on-rewrite'] === 'yes')
    return fault('fsync', `${loses}, as it does not sync during a rewrite.`, set('no-appendfsync-on-rewrite no'));
  return ok('fsync', `${who} syncs each write.`);
}

function judgeEviction(who: string, { info: { maxmemory_policy: policy } }: RedisNode): Finding {
  if (!policy) return unchecked('eviction', `${who} hides its policy.`, 'Ask its provider whether it is noeviction.');
  if (policy === 'noeviction') return ok('eviction', `${who} evicts nothing.`);
  return fault('eviction', `${who} may evict facts, as its policy is ${policy}.`, set('maxmemory-policy noeviction'));
}

function judgeMemory(who: string, { info }: RedisNode): Finding[] {
  const [used, maxmemory] = [Number(info.used_memory), Number(info.maxmemory)];
  const limit = maxmemory || Number(info.total_system_memory);
  if (!limit) return [];
  const message = `${who} uses ${size(used)} of ${maxmemory ? 'its maxmemory of' : "its machine's"} ${size(limit)}.`;
  const remedy = `${maxmemory ? 'Raise maxmemory' : 'Give it more memory'}. A shorter HANDBRAIN_RETENTION helps later on.`;
  if (used >= 0.95 * limit) return [fault('eviction', message, remedy)];
  return [used >= 0.8 * limit ? warning('eviction', message, remedy) : ok('eviction', message)];
}

/** What holds for a sentinel too. `login` is the setting that has its password. */
export function judgeAccess(who: string, node: RedisNode, login: string, now: number): Finding[] {
  const { redis_version = '0', valkey_version } = node.info;
  const remedy = `Set requirepass in its configuration file, restart it, and put the password in ${login}.`;
  return [
    ok('connections', `${who} answers.`),
    judgeVersion('Redis', valkey_version ?? redis_version, valkey_version ? `${who} (Valkey)` : who),
    node.isOpen ? fault('credentials', `${who} lets anyone in.`, remedy) : ok('credentials', `${who} needs a login.`),
    ...judgeCertificate(`of ${who}`, node.certificateEnds, now),
  ];
}

/** A replica is held to the same, as a failover makes it the primary. */
export function judgeNode(node: RedisNode, now: number): Finding[] {
  const who = `${node.info.role === 'slave' ? 'The replica' : 'Redis'} at ${node.address}`;
  return [
    ...judgeAccess(who, node, 'HANDBRAIN_REDIS_URL', now),
    judgeSync(who, node),
    judgeEviction(who, node),
    ...judgeMemory(who, node),
  ];
}
