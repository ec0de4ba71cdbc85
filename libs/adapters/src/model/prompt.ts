import type { LanguageModelV3Message } from '@ai-sdk/provider';
import type { Context } from '#sdk';
import { wholeHandoff } from '../briefing/handoff.js';
import { asText } from '../briefing/prompt.js';
import type { Limits } from './fields.js';

export const said = (role: 'user' | 'assistant', text: string): LanguageModelV3Message => ({
  role,
  // Providers refuse a blank message.
  content: [{ type: 'text', text: text.trim() === '' ? '(nothing)' : text }],
});

/** It says that it cut, so that a part is never taken for the whole. */
export function clip(text: string, limit: number): string {
  if (text.length <= limit) return text;
  const kept = text.slice(0, limit).replace(/[\ud800-\udbff]$/, '');
  return `${kept}\n[Cut off: ${text.length - kept.length} more characters are not shown]`;
}

/** The session's earlier exchanges. Only a root has them, as no transcript passes to a delegated task. */
export async function historyOf(ctx: Context, limits: Limits): Promise<LanguageModelV3Message[]> {
  if (ctx.task.parent_id !== null || limits.max_history === 0) return [];
  const textOf = (value: unknown): string => clip(asText(value ?? ''), limits.max_tool_result);
  return (await ctx.session.history({ limit: limits.max_history }))
    .filter(({ state }) => state === 'completed' || state === 'archived')
    .flatMap(({ input, result }) => [said('user', textOf(input)), said('assistant', textOf(result))]);
}

/** The task, in sections. An input that stands alone is the whole message, as in any chat. */
export async function requestOf(ctx: Context, input: unknown): Promise<LanguageModelV3Message> {
  const { constraints, language, acceptance, deliverables } = ctx.task;
  const sections = Object.entries({
    ...(await wholeHandoff(ctx)),
    constraints,
    language,
    acceptance,
    deliverables,
    input,
    your_last_result: ctx.previous,
    reason_for_rework: ctx.feedback,
  }).filter(([name, value]) => value !== undefined && value !== null && (name === 'input' || asText(value) !== '[]'));
  if (sections.every(([name]) => name === 'input')) return said('user', asText(input ?? ''));
  return said('user', sections.map(([name, value]) => `<${name}>\n${asText(value)}\n</${name}>`).join('\n\n'));
}
