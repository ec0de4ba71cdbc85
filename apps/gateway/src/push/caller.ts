import type { LookupFunction } from 'node:net';
import { isIP } from 'node:net';
import { Agent, request } from 'undici';
import { Refusal, type PushConfig } from '#contracts';
import { addressesOf, type Allowed } from './guard.js';

/** For all of one call, from the look-up of its host on. */
const TIMEOUT = 10_000;
/** An answer's body means nothing. Reading a short one keeps the connection. */
const MAX_READ = 16 * 1024;

export interface Body {
  body: string;
  contentType: string;
}

/** Calls webhooks, at none but the addresses that it has checked. It follows no redirect. */
export class WebhookCaller {
  private readonly agent: Agent;

  constructor(
    private readonly allowed: Allowed,
    stopping: AbortSignal,
  ) {
    const lookup: LookupFunction = (host, _options, done) => {
      addressesOf(allowed, host).then(
        (addresses) => done(null, addresses),
        (error: unknown) => done(error as Error, []),
      );
    };
    // With `autoSelectFamily`, Node asks for a list of addresses.
    this.agent = new Agent({ connect: { lookup, autoSelectFamily: true, timeout: TIMEOUT } });
    stopping.addEventListener('abort', () => void this.agent.destroy());
  }

  /** Resolves to nothing if it was acknowledged, and otherwise to a cause that holds no part of the config. */
  async call({ url, token, authentication }: PushConfig, { body, contentType }: Body): Promise<string | undefined> {
    const signal = AbortSignal.timeout(TIMEOUT);
    const headers = {
      'Content-Type': contentType,
      'User-Agent': 'handbrain',
      'X-A2A-Notification-Token': token,
      Authorization: authentication?.credentials && `${authentication.scheme} ${authentication.credentials}`,
    };
    try {
      const { hostname } = new URL(url);
      // Node looks up no address that is written out.
      if (isIP(hostname) || hostname.startsWith('[')) await addressesOf(this.allowed, hostname);
      const answer = await request(url, { dispatcher: this.agent, method: 'POST', headers, body, signal });
      await answer.body.dump({ limit: MAX_READ, signal }).catch(() => undefined);
      return answer.statusCode >= 200 && answer.statusCode < 300 ? undefined : `http_${answer.statusCode}`;
    } catch (error) {
      if (error instanceof Refusal) return 'address_not_allowed';
      return signal.aborted ? 'timeout' : ((error as NodeJS.ErrnoException).code ?? 'connection_failed');
    }
  }
}
