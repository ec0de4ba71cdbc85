import type {
  LanguageModelV3CallOptions,
  LanguageModelV3ReasoningPart,
  LanguageModelV3StreamPart,
  LanguageModelV3TextPart,
  LanguageModelV3ToolCallPart,
} from '@ai-sdk/provider';
import { MAX_SPILLED_BYTES, parseDuration } from '#contracts';
import { PermanentError } from '../outside/permanent-error.js';
import type { Model } from './provider.js';

type Words = LanguageModelV3TextPart | LanguageModelV3ReasoningPart;

/** What a model has said, as it is given back to it. A call's input is the text that it wrote. */
export type Reply = (Words | (LanguageModelV3ToolCallPart & { input: string }))[];

type Finish = Extract<LanguageModelV3StreamPart, { type: 'finish' }>;

/** In characters. At four bytes each, it can still be stored. */
const LONGEST_REPLY = MAX_SPILLED_BYTES / 4;

/** One request, read to its end. It throws if that end never comes. */
export async function stream(
  { client }: Model,
  request: LanguageModelV3CallOptions & { abortSignal: AbortSignal },
  maxSilence: string,
  onText: (token: string) => Promise<void>,
): Promise<Finish & { reply: Reply }> {
  const stop = new AbortController();
  const abortSignal = AbortSignal.any([request.abortSignal, stop.signal]);
  const stall = (): void => stop.abort(new DOMException(`it was silent for ${maxSilence}`, 'TimeoutError'));
  const silence = setTimeout(stall, parseDuration(maxSilence));
  const reply: Reply = [];
  let [length, open] = [0, undefined as Words | undefined];
  try {
    for await (const part of (await client.doStream({ ...request, abortSignal })).stream) {
      silence.refresh();
      if (part.type === 'finish') return { ...part, reply: reply.filter(saysSomething) };
      if (part.type === 'error') throw part.error;
      if ('delta' in part && (length += part.delta.length) > LONGEST_REPLY)
        throw new PermanentError(`its reply is longer than the limit of ${LONGEST_REPLY} characters`);

      if (part.type === 'tool-call') {
        const { type, toolCallId, toolName, input, providerMetadata: providerOptions } = part;
        reply.push({ type, toolCallId, toolName, input, providerOptions });
      } else if (part.type === 'text-start' || part.type === 'reasoning-start') {
        const type = part.type === 'text-start' ? 'text' : 'reasoning';
        reply.push((open = { type, text: '', providerOptions: part.providerMetadata }));
      } else if (open && (part.type === 'text-delta' || part.type === 'reasoning-delta')) {
        open.text += part.delta;
        // Reasoning is signed, and must go back with its signature.
        open.providerOptions = part.providerMetadata ?? open.providerOptions;
        if (part.type === 'text-delta') await onText(part.delta);
      }
    }
    throw new Error('its reply broke off');
  } catch (error) {
    throw abortSignal.aborted ? abortSignal.reason : error;
  } finally {
    clearTimeout(silence);
    stop.abort();
  }
}

/** Anthropic refuses a blank text, also one that it wrote itself. */
const saysSomething = (part: Reply[number]): boolean => part.type !== 'text' || part.text.trim() !== '';
