import type { Environment } from '#service';
import { examineArtifacts, examineRedis } from '#state';
import { endOfCertificates, examineDisk } from './facts/files.js';
import { examineGateway } from './facts/gateway.js';
import { examineNats } from './facts/nats.js';
import { fault, ok, said, unchecked, type Check, type Finding } from './finding.js';
import { judgeAdminToken, judgeCertificate } from './judging/credentials.js';
import { judgeDisk } from './judging/disk.js';
import { judgeGateway } from './judging/gateway.js';
import { judgeNats } from './judging/nats.js';
import { judgeRedis } from './judging/redis.js';

export const NEW_ADMIN_TOKEN = 'Give the gateway a new HANDBRAIN_TOKEN from "openssl rand -hex 24".';

interface Part {
  setting: string;
  check: Check;
  /** What is not checked without the setting. */
  covers?: string;
  examine: (env: Environment, value: string) => Finding[] | Promise<Finding[]>;
}

export async function examineStore(env: Environment): Promise<Finding[]> {
  const { place, fault: why } = await examineArtifacts(env);
  if (!place.includes('://'))
    return [judgeDisk('The folder of artifacts', await examineDisk(place), 'HANDBRAIN_ARTIFACTS')];
  if (why === undefined) return [ok('disk', `The bucket ${place} can be listed. No write was tried.`)];
  return [fault('disk', `${said(why)}.`, 'Create the bucket, or correct HANDBRAIN_ARTIFACTS and the AWS_ settings.')];
}

const certificate = (setting: string): Part => ({
  setting,
  check: 'credentials',
  examine: (_, file) =>
    judgeCertificate(`in ${setting}`, endOfCertificates(file, setting.endsWith('_CA') ? 'any' : 'all'), Date.now()),
});

const STORE: Part = {
  setting: 'HANDBRAIN_ARTIFACTS',
  check: 'disk',
  covers: 'The store of artifacts',
  examine: examineStore,
};

const PARTS: Part[] = [
  {
    setting: 'HANDBRAIN_URL',
    check: 'connections',
    covers: 'The gateway, and whether it takes a token,',
    examine: async (env) => judgeGateway(await examineGateway(env), Date.now()),
  },
  {
    setting: 'HANDBRAIN_NATS_URL',
    check: 'connections',
    covers: 'NATS, with its version, streams and logins,',
    examine: async (env) => judgeNats(await examineNats(env), Date.now()),
  },
  {
    setting: 'HANDBRAIN_REDIS_URL',
    check: 'connections',
    covers: 'Redis, with its version, format, fsync, eviction, replicas and login,',
    examine: async (env) => judgeRedis(await examineRedis(env), Date.now()),
  },
  {
    setting: 'HANDBRAIN_TOKEN',
    check: 'credentials',
    examine: (_, token) => judgeAdminToken(token, NEW_ADMIN_TOKEN),
  },
  ...['TLS_CERT', 'CA', 'NATS_CERT', 'NATS_CA', 'REDIS_CERT', 'REDIS_CA'].map((name) =>
    certificate(`HANDBRAIN_${name}`),
  ),
];

/** An error is a finding too, so that it hides no other. */
export async function orFault(
  check: Check,
  remedy: string,
  examine: () => ReturnType<Part['examine']>,
): Promise<Finding[]> {
  try {
    return await examine();
  } catch (error) {
    return [fault(check, `${said((error as Error).message)}.`, remedy)];
  }
}

/** Checks all that the settings lead to. */
export async function examineSettings(env: Environment): Promise<Finding[]> {
  const look = async ({ setting, check, covers, examine }: Part): Promise<Finding[]> => {
    const value = env[setting];
    if (value) return orFault(check, 'Correct that setting.', () => examine(env, value));
    return covers ? [unchecked(check, `${covers} was not checked.`, `Set ${setting}.`)] : [];
  };
  // The store comes after the others, as loading a bucket's client would use up their time.
  return [...(await Promise.all(PARTS.map(look))).flat(), ...(await look(STORE))];
}
