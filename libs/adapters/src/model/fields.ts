import { z } from 'zod';
import { MAX_HISTORY, MAX_NAME_LENGTH } from '#contracts';
import { agentFields, capabilityFields, capabilityList } from '../fields/declaration.js';
import { endpointFields, httpUrl } from '../fields/endpoint.js';
import { filledIn, secret } from '../fields/environment.js';
import { timeoutField } from '../outside/timeout.js';

const BASE_URLS = {
  anthropic: 'https://api.anthropic.com/v1',
  openai: 'https://api.openai.com/v1',
  'openai-compatible': undefined,
};

/** The adapter sets these, and what it reserves for a call rests on them. */
const OWN_OPTIONS = /^(model|messages|system|tools|n|stream|stream_options|max_tokens|max_completion_tokens)$/;

const perMillion = z.number().min(0).max(1e6);

const price = z.strictObject({
  input: perMillion,
  output: perMillion,
  cache_read: perMillion.optional(),
  cache_write: perMillion.optional(),
});

const model = z
  .strictObject(
    {
      provider: z.enum(Object.keys(BASE_URLS) as (keyof typeof BASE_URLS)[]),
      name: filledIn.pipe(z.string().min(1).max(MAX_NAME_LENGTH)),
      base_url: httpUrl.optional(),
      api_key: secret.pipe(z.string().regex(/^[!-~]+$/, 'must be one word of ASCII text')).optional(),
      headers: endpointFields.shape.headers,
      price: price.optional(),
      options: z.record(z.string(), z.json()).default({}),
    },
    { error: ({ code }) => (code === 'invalid_type' ? 'must have a provider and a name' : undefined) },
  )
  .transform((given, ctx) => {
    const refuse = (message: string, ...path: string[]): void => ctx.addIssue({ code: 'custom', path, message });
    const base_url = given.base_url ?? BASE_URLS[given.provider];
    if (base_url === undefined) refuse('is missing', 'base_url');
    else if (!given.base_url && !given.api_key) refuse('is missing. Write ${NAME} for a variable', 'api_key');
    for (const key of Object.keys(given.options))
      if (OWN_OPTIONS.test(key)) refuse('is set by the adapter', 'options', key);
    return { ...given, base_url: base_url ?? '' };
  });

const limits = z.strictObject({
  max_rounds: z.int().min(1).max(1000).default(20),
  max_output_tokens: z.int().min(1).max(1_000_000).default(4096),
  max_tool_result: z.int().min(100).max(1_000_000).default(30_000),
  max_history: z.int().min(0).max(MAX_HISTORY).default(20),
  max_silence: timeoutField.default('5m'),
  max_wait: timeoutField.default('15m'),
  timeout: timeoutField.default('30m'),
});

export const fields = agentFields.extend({
  capabilities: capabilityList(capabilityFields),
  instructions: z.string().trim().min(1),
  model,
  leader: z.boolean().optional(),
  limits: limits.prefault({}),
});

export type ModelFile = z.infer<typeof fields>;
export type Limits = ModelFile['limits'];
export type Price = z.infer<typeof price>;
