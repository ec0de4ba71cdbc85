import { existsSync, realpathSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { listProcesses, locateServer } from '#servers';
import { inTime, type Environment } from '#service';
import { connectionFile, readConnection } from '../connection.js';
import { readIdentity } from '../hosting/data-folder.js';
import { examineSettings, examineStore, NEW_ADMIN_TOKEN, orFault } from './examine.js';
import { examineDisk } from './facts/files.js';
import { ok, unchecked, warning, type Finding } from './finding.js';
import { judgeAdminToken, judgeMode } from './judging/credentials.js';
import { judgeDisk } from './judging/disk.js';
import { judgeVersion } from './judging/versions.js';

const AFRESH = 'Stop "handbrain up", delete identity.json, and start it again. The tasks stay, and the token changes.';

/** By its servers' arguments, as a remembered pid or port may be another program's by now. */
async function isRunning(data: string): Promise<boolean> {
  if (!existsSync(connectionFile(data))) return false;
  const endings = ['nats', 'redis'].map((name) => `dir ${join(realpathSync(data), name)}`);
  return (await listProcesses()).some(({ command }) => endings.some((ending) => command.endsWith(ending)));
}

function examineProgram(kind: 'NATS' | 'Redis', env: Environment): Promise<Finding[]> {
  return orFault('versions', `Name another program with HANDBRAIN_${kind.toUpperCase()}_SERVER.`, async () => {
    const { program, version, advice } = await inTime(locateServer(kind === 'NATS' ? 'nats' : 'redis', env));
    if (version) return [judgeVersion(kind, version, program)];
    const message = `No ${kind} that will do is on this machine. "handbrain up" will try to install one.`;
    return [warning('versions', message, `Let it, or install one with ${advice}.`)];
  });
}

/** Each start of `up` configures its servers anew, and starts every service. */
function forUp(finding: Finding): Finding {
  const { check, remedy } = finding;
  if (remedy === NEW_ADMIN_TOKEN) return { ...finding, remedy: AFRESH };
  const byRestart =
    remedy && (['connections', 'credentials', 'partitions'].includes(check) || remedy.includes('CONFIG SET'));
  return byRestart ? { ...finding, remedy: 'Stop "handbrain up", and start it again.' } : finding;
}

/** `up` sets these itself, so the caller's own settings play no part. */
async function examineRunning(data: string, env: Environment): Promise<Finding[]> {
  const [{ url, nats_url }, { token, redis }] = [await readConnection(data), readIdentity(data)];
  const findings = await examineSettings({
    ...Object.fromEntries(Object.entries(env).filter(([name]) => !name.startsWith('HANDBRAIN_'))),
    HANDBRAIN_URL: url,
    HANDBRAIN_TOKEN: token,
    HANDBRAIN_NATS_URL: nats_url,
    HANDBRAIN_REDIS_URL: `redis://:${encodeURIComponent(redis.password)}@127.0.0.1:${String(redis.port)}`,
    HANDBRAIN_ARTIFACTS: env.HANDBRAIN_ARTIFACTS,
  });
  // JetStream's own limit is a share of the folder's disk, which is checked.
  return findings.filter(({ check, level }) => check !== 'disk' || level !== 'unchecked').map(forUp);
}

/** Checks the folder of `handbrain up`, which may be running, stopped or still to be made. */
export async function examineFolder(data: string, given: Environment): Promise<Finding[]> {
  const env = { ...given, HANDBRAIN_ARTIFACTS: given.HANDBRAIN_ARTIFACTS || join(data, 'artifacts') };
  const files = [connectionFile(data), join(data, 'identity.json')].filter((file) => existsSync(file));
  const own = [
    judgeDisk('The data folder', await examineDisk(data), '--data'),
    ...files.map((file) => judgeMode(file, statSync(file).mode)),
  ];
  if (await isRunning(data))
    return [...own, ...(await orFault('credentials', AFRESH, () => examineRunning(data, env)))];

  const resting = await Promise.all([
    examineProgram('NATS', env),
    examineProgram('Redis', env),
    orFault('disk', 'Correct that setting.', () => examineStore(env)),
    files.length > 0 ? orFault('credentials', AFRESH, () => judgeAdminToken(readIdentity(data).token, AFRESH)) : [],
  ]);
  const state =
    files.length > 0
      ? unchecked(
          'connections',
          `The mesh in ${data} is not running, so its data was not read.`,
          'Start it with "handbrain up".',
        )
      : ok('connections', `There is no mesh in ${data} yet.`);
  return [state, ...own, ...resting.flat()];
}
