import type { Tool } from '@modelcontextprotocol/server';
import { check, field, Optional, Required, RootSpecDto, schemaOf, type Dto } from '#contracts/dto';
import { AnswerDto } from '../tasks/requests.js';
import { KEY, keySchema } from './schemas.js';
import { outputSchemaOf, type Standing } from './standing.js';
import type { Work } from './work.js';

const handle = Required(field.name, 'The `task_id` that a tool gave. It lasts until some days after the task ends.');

class CancelArguments {
  @handle task_id!: string;
}

class GetArguments extends CancelArguments {
  @Optional(field.flag, 'False answers at once. The default is to wait a while for a result or a question.')
  wait?: boolean;
}

class AnswerArguments extends AnswerDto {
  @handle task_id!: string;
}

/** The other fields of a task are taken too, but would fill a model's context. */
const SHOWN = ['capability', 'agent', 'team', 'goal', 'input', 'session_id'];

export const START_TASK: Tool = {
  name: 'start_task',
  description:
    'Starts a task for a capability, an agent or a team, and gives its task_id without waiting. ' +
    'It takes the title of a tool as the name, and any other field of POST /v1/tasks.',
  inputSchema: {
    type: 'object',
    properties: {
      ...Object.fromEntries(Object.entries(schemaOf(RootSpecDto).properties).filter(([name]) => SHOWN.includes(name))),
      [KEY]: keySchema,
    },
  },
  outputSchema: outputSchemaOf(),
};

/** A tool that takes a task's handle. `millis` is how long it may wait. */
interface HandleTool {
  tool: Tool;
  call: (work: Work, args: object, millis: number) => Promise<Standing>;
}

function handleTool<T extends object>(
  about: Pick<Tool, 'name' | 'description' | 'annotations'>,
  dto: Dto<T>,
  call: (work: Work, args: T, millis: number) => Promise<Standing>,
): HandleTool {
  return {
    tool: { ...about, inputSchema: schemaOf(dto) as Tool['inputSchema'], outputSchema: outputSchemaOf() },
    call: (work, args, millis) => call(work, check(dto, args, 'The arguments'), millis),
  };
}

export const HANDLE_TOOLS = [
  handleTool(
    {
      name: 'get_task',
      description: "Gives a task's result or, if it has none yet, its questions or what it waits for.",
      annotations: { readOnlyHint: true },
    },
    GetArguments,
    (work, { task_id, wait = true }, millis) => work.look(task_id, wait ? millis : 0),
  ),
  handleTool(
    {
      name: 'answer_task',
      description: "Gives a task the user's answer to one of its questions, and waits a while for its result.",
      annotations: { idempotentHint: true },
    },
    AnswerArguments,
    async (work, { task_id, question_id, answer }, millis) => {
      await work.answer(task_id, question_id, answer);
      return work.look(task_id, millis);
    },
  ),
  handleTool(
    {
      name: 'cancel_task',
      description: 'Cancels a task and all that it has delegated. One that is over stays as it is.',
      annotations: { destructiveHint: true, idempotentHint: true },
    },
    CancelArguments,
    async (work, { task_id }) => {
      await work.cancel(task_id);
      return work.look(task_id);
    },
  ),
];
