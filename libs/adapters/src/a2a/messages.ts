import type { AgentCard, Message, Part } from '@a2a-js/sdk';
import { MAX_SPILLED_BYTES } from '#contracts';
import { OURS, partOf, partOfFile, SKILL, textPart } from '#contracts/a2a';
import { isObject } from '#contracts/dto';
import type { Context } from '#sdk';
import { wholeHandoff } from '../briefing/handoff.js';
import { PermanentError } from '../outside/permanent-error.js';
import { briefOf, isWords, reworkOf, wordsOf } from '../briefing/prompt.js';
import { extensionOf, skillsOf } from './skills.js';

export type Content = Pick<Message, 'parts' | 'metadata'>;

/** Not a task's log, which stays in the mesh. */
const STORED_FILE = /^ctx-store:\/\/(uploads|[^/]+\/artifacts)\/[0-9a-f]{64}$/;

/** The first message of a task. `skillId` is the file's word for the skill. */
export async function requestOf(card: AgentCard, input: unknown, ctx: Context, skillId?: string): Promise<Content> {
  const { capability, constraints, language } = ctx.task;
  const skill = skillId ? card.skills.find(({ id }) => id === skillId) : skillsOf(card).get(capability);
  const handoff = await wholeHandoff(ctx);
  const files = await filesNamedIn([input, handoff.references], ctx);
  const metadata = { [SKILL]: skillId ?? skill?.id };
  if (!extensionOf(card)) {
    const brief = await briefOf(ctx);
    const parts = [...partsOf(input, card, skill?.inputModes), ...(brief ? [textPart(brief)] : []), ...files];
    return { parts: parts.length > 0 ? parts : [textPart(capability)], metadata };
  }
  // Another Handbrain takes the agreement as it is.
  const rework = ctx.feedback === null ? [] : [reworkOf(ctx)];
  const ours = {
    ...handoff,
    pending_items: [...handoff.pending_items, ...rework],
    references: handoff.references.filter((one) => refsIn(one).length === 0),
    constraints,
    language,
  };
  return { parts: [partOf(input), ...files], metadata: { ...metadata, [OURS]: ours } };
}

export async function answerOf(card: AgentCard, answer: unknown, ctx: Context, question_id?: string): Promise<Content> {
  const files = await filesNamedIn(answer, ctx);
  if (extensionOf(card)) return { parts: [partOf(answer), ...files], metadata: { [OURS]: { question_id } } };
  const [part = textPart('')] = partsOf(typeof answer === 'boolean' ? (answer ? 'yes' : 'no') : answer, card);
  return { parts: [part, ...files], metadata: undefined };
}

/** Data goes as text to an agent that does not say that it takes JSON. */
function partsOf(value: unknown, card: AgentCard, ofSkill: string[] = []): Part[] {
  if (value === undefined || value === null) return [];
  const modes = ofSkill.length > 0 ? ofSkill : card.defaultInputModes;
  const takes = (kind: RegExp): boolean => modes.length === 0 || modes.some((mode) => kind.test(mode));
  const asData = typeof value === 'object' && takes(/json|data|\*\/\*/i) && !(isWords(value) && takes(/text|\*\/\*/i));
  return [asData ? partOf(value) : textPart(wordsOf(value))];
}

function refsIn(value: unknown): { ref: string; name?: unknown }[] {
  if (typeof value === 'string') return STORED_FILE.test(value) ? [{ ref: value }] : [];
  if (typeof value !== 'object' || value === null) return [];
  const own = isObject(value) && typeof value.ref === 'string' ? refsIn(value.ref) : [];
  return own[0] ? [{ ...own[0], name: (value as { name?: unknown }).name }] : Object.values(value).flatMap(refsIn);
}

/** The remote cannot read a reference, so it is sent the bytes. They are read under the run's permissions. */
async function filesNamedIn(value: unknown, ctx: Context): Promise<Part[]> {
  const parts: Part[] = [];
  let total = 0;
  for (const [ref, name] of new Map(refsIn(value).map((one) => [one.ref, one.name]))) {
    const { size, media_type, bytes } = await ctx.artifacts.get(ref);
    if ((total += size) > MAX_SPILLED_BYTES)
      throw new PermanentError(`The files for the remote agent are more than the limit of ${MAX_SPILLED_BYTES} bytes`);
    const named = { name: typeof name === 'string' ? name : `file-${parts.length + 1}`, media_type };
    parts.push(partOfFile({ ...named, bytes: Buffer.from(await bytes()) }));
  }
  return parts;
}
