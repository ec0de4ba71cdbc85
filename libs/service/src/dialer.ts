import { AuthorizationError, connect, type ConnectionOptions, type NatsConnection } from '@nats-io/transport-node';
import { pause, serversIn } from '#channels';
import { subjects } from '#contracts';
import type { CommonSettings } from './settings.js';
import { assertPair } from './tls.js';

const RETRY = 100;
/** NATS has the same words for a login that is refused and one that state did not judge in time, which is 2 s. */
const PROMPT = 1000;
/** What no second try would change. */
const TLS_FAULT = /CERT|ERR_SSL|ERR_TLS|ERR_OSSL|UNABLE_TO_|INVALID_CA|INVALID_PURPOSE/;

/** Takes the place of the credential in the URL. */
export interface Login {
  user?: string;
  pass?: string; /** What to say if NATS refuses it. */
  refused: string;
}

/** How a service gets into NATS, and which failures to do so are final. */
export class Dialer {
  /** Names the servers, without the credential. */
  readonly where: string;
  private readonly options: ConnectionOptions;
  private loggedInAt = 0;

  constructor(
    name: string,
    settings: CommonSettings,
    private readonly login?: Login,
  ) {
    const { servers, tls, ...inUrl } = serversIn(settings.HANDBRAIN_NATS_URL, 'HANDBRAIN_NATS_URL');
    const { user, pass, token }: ConnectionOptions = login ?? inUrl;
    const credential = token ? { auth_token: token } : user ? { user, pass } : undefined;
    this.where = `NATS at ${String(servers)}`;
    this.options = {
      servers,
      tls: tlsIn(settings) ?? tls,
      name,
      authenticator: () => {
        this.loggedInAt = performance.now();
        return credential;
      },
      inboxPrefix: subjects.replies(name),
      ignoreAuthErrorAbort: true,
      maxReconnectAttempts: -1,
      reconnectTimeWait: RETRY,
      // A server is left after two unanswered pings, which must come well within a lease.
      pingInterval: Math.min(Math.max(settings.HANDBRAIN_LEASE / 6, 1000), 5000),
      timeout: 3000,
      noAsyncTraces: true,
    };
  }

  /** Tries until it is in, or there is no hope. `onFailure` hears of each try that will be followed by another. */
  async connect(onFailure: (error: Error) => void): Promise<NatsConnection> {
    for (;;) {
      try {
        // A client that may reconnect swallows the reason why a server hung up on it, such as a missing certificate.
        const nats = await connect({ ...this.options, reconnect: false });
        (nats as NatsConnection & { options: ConnectionOptions }).options.reconnect = true;
        return nats;
      } catch (thrown) {
        const error = thrown instanceof Error ? thrown : new Error('it closed the connection');
        const fault = this.refusal(error) ?? this.tlsFault(error);
        if (fault) throw fault;
        onFailure(error);
        await pause(RETRY);
      }
    }
  }

  /** To be called as soon as the error has come. */
  refusal(error: Error): Error | undefined {
    const isViolation = error instanceof AuthorizationError && /violation/i.test(error.message);
    if (!isViolation || performance.now() - this.loggedInAt > PROMPT) return undefined;
    const why = this.login?.refused ?? 'it refuses the user and password in HANDBRAIN_NATS_URL.';
    return new Error(`Cannot use ${this.where}: ${why}`);
  }

  private tlsFault(error: Error): Error | undefined {
    const { code = '', reason = error.message } = (error.cause ?? error) as Error & { code?: string; reason?: string };
    if (!TLS_FAULT.test(code) && !error.message.includes("'tls'")) return undefined;
    const advice = 'Check the server, HANDBRAIN_NATS_CA, HANDBRAIN_NATS_CERT and HANDBRAIN_NATS_KEY.';
    return new Error(`Cannot use ${this.where} with TLS: ${reason}. ${advice}`);
  }
}

function tlsIn(settings: CommonSettings): ConnectionOptions['tls'] {
  const { HANDBRAIN_NATS_CA: ca, HANDBRAIN_NATS_CERT: cert, HANDBRAIN_NATS_KEY: key } = settings;
  if ((ca ?? cert ?? key) === undefined) return undefined;

  try {
    assertPair(cert, key);
  } catch (cause) {
    throw new Error(`HANDBRAIN_NATS_CERT and HANDBRAIN_NATS_KEY: ${(cause as Error).message}`, {
      cause,
    });
  }
  return { ca, cert, key };
}
