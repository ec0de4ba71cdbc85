import type { CapabilityDeclaration } from './directory.js';
import type { Objection } from './negotiation.js';

const CJK_START = 0x2e80;

/**
 * About how many tokens a model reads for a value: a string as it is, and anything else as JSON. ASCII counts a
 * quarter for each character, other alphabets a half, and Chinese, Japanese and Korean one.
 */
export function estimateTokens(value: unknown): number {
  const text = typeof value === 'string' ? value : value === undefined || value === null ? '' : JSON.stringify(value);
  let quarters = 0;
  for (let i = 0; i < text.length; i++) {
    const unit = text.charCodeAt(i);
    quarters += unit < 0x80 ? 1 : unit < CJK_START ? 2 : 4;
  }
  return Math.ceil(quarters / 4);
}

const subtags = (tag: string): string => `${tag.trim().toLowerCase().replaceAll('_', '-')}-`;

/** `zh` and `zh-CN` match each other, but `zh-CN` and `zh-TW` do not. */
function sameLanguage(a: string, b: string): boolean {
  return subtags(a).startsWith(subtags(b)) || subtags(b).startsWith(subtags(a));
}

/** What a task asks of a capability. Tokens are counted only for one that has a limit. */
export interface Demand {
  language?: string;
  tokens: () => number;
}

/** Size comes last, so that it is named only where a smaller input would do. */
export function objectionTo({ constraints = {} }: CapabilityDeclaration, demand: Demand): Objection | undefined {
  const { supported_languages: languages = [], max_input_tokens: limit } = constraints;
  const { language } = demand;
  if (language !== undefined && languages.length > 0 && !languages.some((one) => sameLanguage(one, language))) {
    const reason = `It supports ${languages.join(', ')}, and the task is in ${language}`;
    return { code: 'supported_languages', reason };
  }
  if (limit === undefined || demand.tokens() <= limit) return undefined;
  const actual = demand.tokens();
  const reason = `Its max_input_tokens is ${limit}, and the input is about ${actual} tokens`;
  return { code: 'max_input_tokens', reason, limit, actual };
}
