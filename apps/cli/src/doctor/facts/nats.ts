import { randomUUID } from 'node:crypto';
import type { TLSSocket } from 'node:tls';
import { jetstreamManager, type StreamInfo } from '@nats-io/jetstream';
import { PermissionViolationError, type NatsConnection, type ServerInfo } from '@nats-io/transport-node';
import { serversIn } from '#channels';
import { fingerprintOf, streams, TOKEN_PREFIX, workerName } from '#contracts';
import { CONFIG_MARK, NATS_SERVICES, urlFor } from '#contracts/nats';
import { commonSettings, Dialer, inTime, readSettings, type CommonSettings, type Environment } from '#service';

export interface NatsServer {
  address: string;
  /** Why it let nobody in. */
  fault?: string;
  info?: Pick<ServerInfo, 'version' | 'jetstream' | 'max_payload' | 'cluster'>;
  certificateEnds?: string;
  /** Whether it lets in a client that has no login. */
  isOpen?: boolean;
  /** How its logins compare with what `nats-config` prints. A worker cannot tell. */
  config?: 'current' | 'other' | 'absent';
}

export interface JetStreamFacts {
  /** Those that exist, and that the login may see. */
  streams: (Pick<StreamInfo, 'cluster'> & { name: string; replicas: number })[];
  /** The account's, which only the operator may see. Without a limit, `limit` is negative. */
  storage?: { used: number; limit: number };
}

export interface NatsFacts {
  login: 'operator' | 'worker' | (typeof NATS_SERVICES)[number];
  servers: NatsServer[];
  /** Absent if the login may not ask, or no server has it. */
  jetstream?: JetStreamFacts | { fault: string };
}

const STREAMS = [...Object.values(streams).map(({ name }) => name), `STATE_${streams.inbox.name}`];
/** A login that asks for more is refused, which the server logs as an error. */
const VISIBLE: Partial<Record<NatsFacts['login'], string[]>> = {
  operator: STREAMS,
  runtime: STREAMS,
  gateway: STREAMS.filter((name) => name !== streams.work.name),
};

/** One try, within the time limit. */
async function visit<T>(dialer: Dialer, ask: (nats: NatsConnection) => Promise<T>): Promise<T> {
  const connecting = dialer.connect((error) => {
    throw error;
  });
  try {
    return await inTime(connecting.then(ask));
  } finally {
    connecting.then((nats) => nats.close()).catch(() => undefined);
  }
}

async function configOn(nats: NatsConnection): Promise<NatsServer['config']> {
  let config: NatsServer['config'] = 'current';
  const callback = (error: Error | null): void => {
    if (error instanceof PermissionViolationError) config = 'other';
  };
  nats.subscribe(CONFIG_MARK, { callback });
  await nats.flush();
  return config;
}

/** The client has no other way to the certificate. */
const socketOf = (nats: NatsConnection): Partial<TLSSocket> =>
  (nats as unknown as { protocol: { transport: { socket: TLSSocket } } }).protocol.transport.socket;

async function jetStreamOn(nats: NatsConnection, login: NatsFacts['login']): Promise<JetStreamFacts> {
  const manager = await jetstreamManager(nats, { checkAPI: false });
  const one = async (name: string): Promise<JetStreamFacts['streams']> => {
    const info = await manager.streams.info(name).catch((error: unknown) => {
      if ((error as Error).name !== 'StreamNotFoundError') throw error;
    });
    return info ? [{ name, replicas: info.config.num_replicas, cluster: info.cluster }] : [];
  };
  const [found, account] = await Promise.all([
    Promise.all(VISIBLE[login]?.map(one) ?? []),
    login === 'operator' ? manager.getAccountInfo() : undefined,
  ]);
  return { streams: found.flat(), storage: account && { used: account.storage, limit: account.limits.max_storage } };
}

/** Logs in as the holder of these settings would. */
function loginIn(settings: CommonSettings, given = ''): { login: NatsFacts['login']; dialer: Dialer } {
  const { user, pass, token: inUrl } = serversIn(settings.HANDBRAIN_NATS_URL, 'HANDBRAIN_NATS_URL');
  const token = [inUrl, pass, (user ?? inUrl) ? undefined : given].find((text) => text?.startsWith(TOKEN_PREFIX));
  const service = NATS_SERVICES.find((name) => name === user);
  if (!token) return { login: service ?? 'operator', dialer: new Dialer(service ?? 'doctor', settings) };
  const secret = randomUUID();
  const asWorker = { user: secret, pass: token, refused: "it refuses the worker's token." };
  return { login: 'worker', dialer: new Dialer(workerName(fingerprintOf(token).token_id, secret), settings, asWorker) };
}

/** Asks each server of the URL by itself, and changes nothing. Throws only if a setting is wrong. */
export async function examineNats(env: Environment): Promise<NatsFacts> {
  const settings = readSettings(commonSettings, env);
  const { login } = loginIn(settings, env.HANDBRAIN_TOKEN);
  const { servers: addresses = [], pass } = serversIn(settings.HANDBRAIN_NATS_URL, 'HANDBRAIN_NATS_URL');
  const urlOf = (address: string): string =>
    Object.assign(new URL(settings.HANDBRAIN_NATS_URL.split(',')[0] ?? ''), { port: '' }, { host: address }).href;
  const dial = (url: string): Dialer => loginIn({ ...settings, HANDBRAIN_NATS_URL: url }, env.HANDBRAIN_TOKEN).dialer;

  const describe = (address: string) => async (nats: NatsConnection) => ({
    address,
    info: nats.info,
    certificateEnds: socketOf(nats).getPeerX509Certificate?.()?.validTo,
    config: login === 'operator' || login === 'worker' ? undefined : await configOn(nats),
  });
  async function examineServer(address: string): Promise<NatsServer> {
    const stranger = Object.assign(new URL(urlOf(address)), { username: '', password: '' }).href;
    const [described, isOpen] = await Promise.all([
      visit(dial(urlOf(address)), describe(address)),
      visit(new Dialer('doctor', { ...settings, HANDBRAIN_NATS_URL: stranger }), (nats) => nats.flush()).then(
        () => true,
        () => false,
      ),
    ]);
    const server = { ...described, isOpen };
    if (login !== 'operator' || isOpen) return server;
    if (!pass) return { ...server, config: 'absent' };
    // Under `nats-config`, the operator's password gives state's.
    const refused = (error: unknown): 'absent' | undefined =>
      /refuses|authoriz/i.test((error as Error).message) ? 'absent' : undefined;
    return { ...server, config: await visit(dial(urlFor('state', urlOf(address))), configOn).catch(refused) };
  }

  const faultOf = (error: unknown): { fault: string } => ({ fault: (error as Error).message });
  const servers = await Promise.all(
    [addresses]
      .flat()
      .map((address) => examineServer(address).catch((error: unknown) => ({ address, ...faultOf(error) }))),
  );
  const able = servers.find(({ info }: NatsServer) => info?.jetstream);
  const jetstream =
    able && VISIBLE[login] && visit(dial(urlOf(able.address)), (nats) => jetStreamOn(nats, login)).catch(faultOf);
  return { login, servers, jetstream: await jetstream };
}
