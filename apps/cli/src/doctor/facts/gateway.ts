import type { TLSSocket } from 'node:tls';
import { once } from 'node:events';
import http, { type IncomingMessage } from 'node:http';
import https from 'node:https';
import { text } from 'node:stream/consumers';
import { z } from 'zod';
import { inTime, pemFile, readSettings, type Environment } from '#service';

interface Answer {
  status: number;
  /** Empty if the answer is not a JSON object. */
  body: { status?: unknown; code?: string; detail?: string; role?: string; expires_at?: string | null };
  certificateEnds?: string;
}

export interface GatewayFacts {
  origin: string;
  health: Answer | { fault: string };
  ready: Answer | { fault: string };
  /** Absent without a token. */
  me?: Answer | { fault: string };
}

const gatewaySettings = z.object({
  HANDBRAIN_URL: z.url({ protocol: /^https?$/, error: 'must be an http(s) URL' }),
  HANDBRAIN_TOKEN: z.string().trim().optional(),
  HANDBRAIN_CA: pemFile,
});

/** Not with the typed client, which would try again, and does not show the certificate. */
async function get(url: string, ca?: string, token?: string): Promise<Answer> {
  const headers = token === undefined ? {} : { authorization: `Bearer ${token}` };
  const request = (/^https/i.test(url) ? https : http).get(url, { ca, headers, agent: false });
  const read = async (): Promise<Answer> => {
    const [response] = (await once(request, 'response')) as [IncomingMessage];
    const certificateEnds = (response.socket as Partial<TLSSocket>).getPeerX509Certificate?.()?.validTo;
    const body = await text(response)
      .then((json) => Object(JSON.parse(json)) as object)
      .catch(() => ({}));
    return { status: response.statusCode ?? 0, body, certificateEnds };
  };
  return inTime(read()).finally(() => request.on('error', () => undefined).destroy());
}

/** Throws only if a setting is wrong. */
export async function examineGateway(env: Environment): Promise<GatewayFacts> {
  const { HANDBRAIN_URL: url, HANDBRAIN_TOKEN: token, HANDBRAIN_CA: ca } = readSettings(gatewaySettings, env);
  const ask = (path: string, bearer?: string): Promise<GatewayFacts['ready']> =>
    get(url.replace(/\/+$/, '') + path, ca, bearer).catch((error: unknown) => {
      const { message, code } = error as NodeJS.ErrnoException;
      return { fault: message || String(code) };
    });
  const [health, ready, me] = await Promise.all([
    ask('/healthz'),
    ask('/readyz'),
    token === undefined ? undefined : ask('/v1/me', token),
  ]);
  return { origin: new URL(url).origin, health, ready, me };
}
