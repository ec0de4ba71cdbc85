import type { LanguageModelV3Usage } from '@ai-sdk/provider';
import { jsonBytes } from '#contracts';
import type { Price } from './fields.js';

/** What a provider adds to a prompt, such as its own words on how to call tools. */
const HIDDEN_TOKENS = 1000;

/** No token is shorter than a byte, so this holds for any language. */
export function mostCost(price: Price, request: unknown, outputTokens: number): number {
  const dearest = Math.max(price.input, price.cache_read ?? 0, price.cache_write ?? 0);
  return ((jsonBytes(request) + HIDDEN_TOKENS) * dearest + outputTokens * price.output) / 1e6;
}

/** Nothing, if the usage is missing. The libraries give 0 for some of what is. */
export function costOf(price: Price, { inputTokens, outputTokens, raw }: LanguageModelV3Usage): number | undefined {
  const { total: input = 0, cacheRead: read = 0, cacheWrite: written = 0 } = inputTokens;
  const fresh = input - read - written;
  // Some servers count reasoning only in the total.
  const output = Math.max(outputTokens.total ?? 0, Number(raw?.total_tokens ?? 0) - input);
  if (input <= 0 || output <= 0 || Math.min(fresh, read, written) < 0) return undefined;
  const cached = read * (price.cache_read ?? price.input) + written * (price.cache_write ?? price.input);
  return (fresh * price.input + cached + output * price.output) / 1e6;
}
