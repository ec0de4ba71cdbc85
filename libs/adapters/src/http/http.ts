import { z } from 'zod';
import { MAX_SPILLED_BYTES, quoted } from '#contracts';
import { isObject } from '#contracts/dto';
import type { Capability, Context, ContextPackage } from '#sdk';
import { activeTrace, inSpan, news, note, spans } from '#telemetry/tracing';
import type { Adapter } from '../adapter.js';
import { agentFields, capabilityFields, capabilityList } from '../fields/declaration.js';
import { envelopeOf, toPackage } from '../briefing/envelope.js';
import { endpointFields, orUrl } from '../fields/endpoint.js';
import { failureOf, refusalIn } from '../outside/failures.js';
import { fetchFor } from '../outside/fetch.js';
import { outsideStep } from '../outside/outside-step.js';
import { PermanentError } from '../outside/permanent-error.js';
import { asText } from '../briefing/prompt.js';
import { fitsOf, type Fits } from '../fields/schema.js';
import { timeoutField, within } from '../outside/timeout.js';

const endpoint = endpointFields
  .extend({
    method: z
      .string()
      .toUpperCase()
      .pipe(z.enum(['POST', 'PUT', 'GET']))
      .default('POST'),
    body: z.enum(['input', 'envelope']).optional(),
  })
  .refine(({ method, body }) => method !== 'GET' || !body, { path: ['body'], error: 'a GET has none' });

const fields = agentFields.omit({ tools: true }).extend({
  capabilities: capabilityList(capabilityFields),
  http: orUrl(endpoint),
  timeout: timeoutField.default('10m'),
});

type Endpoint = z.infer<typeof endpoint>;

export const adapter: Adapter<z.infer<typeof fields>> = {
  fields,
  agentOf({ capabilities, http, timeout, ...agent }) {
    const runOf =
      (fits: Fits): Capability['run'] =>
      (input, ctx) =>
        outsideStep(
          ctx,
          'http',
          ({ idempotency_key }) =>
            within(timeout, new URL(http.url).origin, ctx.signal, (signal) =>
              inSpan(
                () => spans.httpCall(http.method, http.url),
                () => call(http, input, ctx, idempotency_key, signal),
              ),
            ),
          ({ result }) => fits(result),
        );
    return {
      ...agent,
      capabilities: capabilities.map((one) => ({ ...one, run: runOf(fitsOf(one.output_schema)) }) as Capability),
    };
  },
};

async function call(
  http: Endpoint,
  input: unknown,
  ctx: Context,
  key: string,
  signal: AbortSignal,
): Promise<ContextPackage> {
  const { method } = http;
  const url = new URL(http.url);
  const hasEnvelope = http.body === 'envelope';
  const headers = new Headers({
    accept: 'application/json, text/plain;q=0.9, */*;q=0.1',
    'idempotency-key': key,
    ...activeTrace(),
  });
  let body: string | undefined;
  if (method === 'GET') {
    addQuery(url, input);
  } else {
    headers.set('content-type', 'application/json');
    body = hasEnvelope ? await envelopeOf(input, ctx, key) : JSON.stringify(input ?? null);
  }
  const response = await fetchFor(http, MAX_SPILLED_BYTES)(url, { method, headers, body, signal });
  note(() => news.status(response.status, 400));
  if (response.ok) return toPackage(await textOf(response, url.origin), hasEnvelope);
  throw failureOf(response, await refusalIn(response, url.origin));
}

function addQuery(url: URL, input: unknown): void {
  if (input === undefined || input === null) return;
  if (!isObject(input))
    throw new PermanentError('With "method: GET", the input must be an object, whose fields become the query');
  const fixed = new Set(url.searchParams.keys());
  for (const [name, given] of Object.entries(input)) {
    // Most servers take the last of two, so a caller could undo what the file has fixed.
    if (fixed.has(name)) throw new PermanentError(`The input has ${quoted(name)}, which the endpoint's URL fixes`);
    for (const value of [given].flat().filter((one) => one !== null)) {
      if (typeof value === 'object') throw new PermanentError(`The input's ${quoted(name)} is too nested for a query`);
      url.searchParams.append(name, asText(value));
    }
  }
}

async function textOf(response: Response, origin: string): Promise<string> {
  const type = response.headers.get('content-type') ?? '';
  const [, charset = 'utf-8'] = /;\s*charset="?([\w-]+)/i.exec(type) ?? [];
  const bytes = await response.arrayBuffer();
  let text: string;
  try {
    text = new TextDecoder(charset, { fatal: true }).decode(bytes);
  } catch {
    throw new PermanentError(`${origin} answered with something other than ${charset} text`);
  }
  try {
    if (text !== '' && /^[^;]*[/+]json\s*(;|$)/i.test(type)) JSON.parse(text);
  } catch {
    throw new Error(`${origin} answered with malformed JSON: ${quoted(text)}`);
  }
  return text;
}
