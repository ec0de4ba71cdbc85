import { randomUUID } from 'node:crypto';
import { Message, Role, type SendMessageRequest } from '@a2a-js/sdk';
import { ContentTypeNotSupportedError } from '@a2a-js/sdk/errors';
import { assertFits, isSettled, jsonBytes, MAX_MESSAGE_BYTES, MAX_NAME_LENGTH, MAX_SPILLED_BYTES } from '#contracts';
import { Refusal, rootIds, type JsonSchema, type Move, type Overview } from '#contracts';
import { OURS, oursIn, readParts, SKILL, textPart, wantsMessage, type FileRef, type Reading } from '#contracts/a2a';
import { check, RootSpecDto } from '#contracts/dto';
import { idempotencyKeyOf } from '../http/inputs.js';
import { AnswerDto, ResumeTaskDto } from '../tasks/requests.js';
import type { Call } from './call.js';
import { storeFiles } from './files.js';
import { addresseeOf, type Skill } from './skills.js';
import { askedIn, questionMessage, standingIn } from './status.js';

/** Of one message in a task's history. */
const MAX_KEPT_BYTES = 16 * 1024;
/** The URL and the message say these. */
const GIVEN = ['agent', 'team', 'capability', 'input', 'session_id'];

const invalid = (text: string): Refusal => new Refusal('invalid_request', text);

/** The SDK's codecs take anything. */
export function messageIn({ message, metadata }: SendMessageRequest): Message {
  if (!message) throw invalid('message must be given');
  const { messageId, role, parts } = message;
  if (!messageId || messageId.length > MAX_NAME_LENGTH)
    throw invalid(`message.messageId must be 1 to ${MAX_NAME_LENGTH} characters`);
  if (role !== Role.ROLE_USER) throw invalid('message.role must be ROLE_USER, or in 0.3 user');
  if (parts.length === 0) throw invalid('message.parts must list at least one part');
  const empty = parts.findIndex(({ content }) => (content?.value ?? null) === null);
  if (empty >= 0) throw invalid(`message.parts[${empty}] must have text, data, raw or url`);
  return metadata ? { ...message, metadata: { ...metadata, ...message.metadata } } : message;
}

function kept(message: Message): unknown {
  const json = Message.toJSON(message);
  const bytes = jsonBytes(json);
  if (bytes <= MAX_KEPT_BYTES) return json;
  const { messageId, contextId, taskId, role } = message;
  const parts = [textPart(`This message of ${bytes} bytes is too large for the history.`)];
  return Message.toJSON({ ...Message.fromJSON({ messageId, contextId, taskId, role }), parts });
}

function read(message: Message, files: FileRef[], schema?: JsonSchema): Reading {
  return wantsMessage(schema)
    ? { value: Message.toJSON(message), fits: true, has_files: true }
    : readParts(message.parts, schema, files);
}

function skillsFor({ metadata }: Message, skills: Skill[]): [Skill, ...Skill[]] {
  const wanted: unknown = metadata?.[SKILL];
  const [first, ...others] = skills.filter(({ name }) => name === (wanted ?? name));
  if (first) return [first, ...others];
  const known = skills.map(({ name }) => name).join(', ');
  throw new Refusal('unknown_capability', `There is no skill ${JSON.stringify(wanted)} (known: ${known})`);
}

/** Submits a task for the first skill that the message fits. If it fits none, the runtime says why. */
export async function begin(call: Call, sent: Message): Promise<string> {
  const { by, tasks, reply } = call;
  const skills = skillsFor(sent, (await addresseeOf(call)).skills);
  const terms = oursIn(sent.metadata);
  const taken = GIVEN.find((field) => field in terms);
  if (taken) throw invalid(`metadata.${OURS} may not have "${taken}", which the URL or the message gives`);
  const asked = check(RootSpecDto, { ...terms, ...(sent.contextId && { session_id: sent.contextId }) }, 'The task');

  const key = idempotencyKeyOf(reply.request) ?? randomUUID();
  const { task_id, session_id } = rootIds(by, asked.session_id, key);
  const { files, parts } = await storeFiles(call, task_id, sent);
  const message = { ...sent, parts, taskId: task_id, contextId: session_id };
  const readAs = ({ input_schema }: Skill): Reading => read(message, files, input_schema);
  const skill = skills.find((one) => readAs(one).fits) ?? skills[0];
  const { value: input, aside } = readAs(skill);

  const spec = {
    sign_off: 'auto',
    ...skill.spec,
    ...terms,
    session_id: asked.session_id,
    input,
    goal: [asked.goal, aside].filter(Boolean).join('\n') || undefined,
    references: files.length > 0 ? [...(asked.references ?? []), ...files] : asked.references,
  };
  assertFits(spec, 'The task', MAX_SPILLED_BYTES);
  const request = [call.name, Message.toJSON(sent)];
  await tasks.submit(by, check(RootSpecDto, spec, 'The task'), key, undefined, { request, said: [kept(message)] });
  return task_id;
}

/** A message answers what the task waits for. If that is nothing, it is left for `ctx.receive`. */
function moveFor(overview: Overview, message: Message, files: FileRef[]): { move: Move; asked?: Message } {
  const { question_id: named } = oursIn(message.metadata);
  const question =
    named === undefined ? askedIn(standingIn(overview)) : overview.questions.find((one) => one.question_id === named);
  const question_id = question?.question_id ?? named;
  const isResume = question_id === undefined && overview.task.state === 'halted';
  const { value, has_files } = read(message, files, isResume ? { type: 'object' } : question?.schema);
  if (files.length > 0 && !has_files)
    throw new ContentTypeNotSupportedError('What the task waits for has no place for a file');
  if (isResume) {
    const { stop_conditions } = check(ResumeTaskDto, value, 'A message to a halted task');
    return { move: { type: 'resume', stop_conditions } };
  }
  if (question_id === undefined) {
    assertFits(value, 'The message', MAX_MESSAGE_BYTES);
    return { move: { type: 'message', data: value } };
  }

  assertFits(value, 'The answer');
  const answer = check<Pick<AnswerDto, 'question_id' | 'answer'>>(
    AnswerDto,
    { question_id, answer: value },
    'The answer',
  );
  return {
    move: { type: 'answer', ...answer },
    asked: question && questionMessage(overview.task, question),
  };
}

export async function follow(call: Call, sent: Message, overview: Overview): Promise<void> {
  const { task_id, session_id, state } = overview.task;
  if (sent.contextId && sent.contextId !== session_id)
    throw invalid(`Task ${task_id} is not of the context ${JSON.stringify(sent.contextId)}`);
  const key = idempotencyKeyOf(call.reply.request);
  // With a key it may be a repeat of the message that ended the task, which only the runtime knows.
  if (isSettled(state) && key === undefined)
    throw new Refusal('forbidden_move', `Task ${task_id} has ended. Start a new one in its context.`);
  const { files, parts } = await storeFiles(call, task_id, sent);
  const message = { ...sent, parts, contextId: session_id };
  const { move, asked } = moveFor(overview, message, files);
  const said = [...(asked ? [asked] : []), message].map(kept);
  await call.tasks.move(call.by, task_id, move, key, { request: [Message.toJSON(sent)], said });
}
