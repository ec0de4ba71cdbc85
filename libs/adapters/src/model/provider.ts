import type { LanguageModelV3 } from '@ai-sdk/provider';
import { fetchFor, MAX_BODY_BYTES } from '../outside/fetch.js';
import type { Limits, ModelFile, Price } from './fields.js';

/** More than any format wraps around one token. */
const EVENT_BYTES = 1024;

export interface Model {
  provider: string;
  name: string;
  price?: Price;
  client: LanguageModelV3;
}

/** It loads only the library that the file needs. */
export async function connect(file: ModelFile['model'], { max_output_tokens }: Limits): Promise<Model> {
  const { provider, name, price, base_url: baseURL, headers, options } = file;
  const send = fetchFor({ url: baseURL, headers }, MAX_BODY_BYTES + max_output_tokens * EVENT_BYTES);
  const settings = {
    baseURL,
    // Left out, the library would take a key from the environment, and send it wherever `base_url` leads.
    apiKey: file.api_key ?? '',
    fetch: ((url, init) => {
      const { max_tokens, ...body } = JSON.parse(init?.body as string) as Record<string, unknown>;
      // OpenAI's newer models refuse the old name, and many other servers know only that.
      const limit = provider === 'openai' ? { max_completion_tokens: max_tokens } : { max_tokens };
      return send(url, { ...init, body: JSON.stringify({ ...body, ...limit, ...options }) });
    }) satisfies typeof fetch,
  };
  if (provider === 'anthropic') {
    const { createAnthropic } = await import('@ai-sdk/anthropic');
    return { provider, name, price, client: createAnthropic(settings)(name) };
  }
  const { createOpenAICompatible } = await import('@ai-sdk/openai-compatible');
  // Under this name alone does the library send back the signatures that Gemini puts on its tool calls.
  return {
    provider,
    name,
    price,
    client: createOpenAICompatible({ ...settings, name: 'google', includeUsage: true })(name),
  };
}
