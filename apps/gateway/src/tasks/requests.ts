import { createParamDecorator } from '@nestjs/common';
import { ApiQuery } from '@nestjs/swagger';
import { IsDefined } from 'class-validator';
import type { FastifyRequest } from 'fastify';
import { assertFits, MAX_MESSAGE_BYTES, MAX_REASON_LENGTH, MAX_VALUE_BYTES, parseDuration } from '#contracts';
import { Refusal } from '#contracts';
import { CriteriaDto, field, LimitsDto, Optional, Required } from '#contracts/dto';
import { digits } from '../http/inputs.js';

const LONGEST_WAIT = parseDuration('1h');

/** How many milliseconds `?wait=` asks for. It is on the hot path, where a DTO would cost ten times as much. */
export const Wait = createParamDecorator((_, context): number => {
  const { wait = '0s', ...rest } = context.switchToHttp().getRequest<FastifyRequest>().query as Record<string, string>;
  const [unknown] = Object.keys(rest);
  if (unknown !== undefined)
    throw new Refusal('invalid_request', `The query: unknown field ${JSON.stringify(unknown)} (known: wait)`);
  const millis = parseDuration(wait);
  if (millis > LONGEST_WAIT) throw new Refusal('invalid_request', 'wait may be at most 1h');
  return millis;
});

export const ApiWait = ApiQuery({
  name: 'wait',
  type: String,
  required: false,
  description:
    'A duration such as `30s`. Answers once the task is settled or halted, its tree needs a person, or the time is up.',
});

export class PackageQuery {
  @Optional(digits(1, 1e9), 'The default is the latest.')
  version?: string;
}

export class PlaceQuery {
  @Optional(digits(0, 1e9), 'The `next_cursor` of the page before.')
  cursor?: string;
}

const ofVersion = Optional(field.integer(1, 1e9), 'The version that was read. If there is a later one, it gets 409.');

export class AcceptDto {
  @ofVersion
  version?: number;
}

export class ReworkDto extends CriteriaDto {
  @Required(field.text(MAX_REASON_LENGTH), 'What is wrong. The agent reads it in `ctx.feedback`.')
  reason!: string;

  @ofVersion
  version?: number;
}

export class ResumeTaskDto {
  @Optional(field.nested(LimitsDto), 'The limits to set, even above those of the team.')
  stop_conditions?: LimitsDto;
}

export class ReassignDto {
  @Optional(field.identifier, "Who starts it over. Without one, the run moves to its own agent's current version.")
  agent?: string;
}

export class MessageDto {
  @Optional(field.text(MAX_VALUE_BYTES), 'A text, which the task receives as `data`.')
  text?: string;

  @Optional(field.json, 'Any other value, in place of `text`.')
  data?: unknown;
}

export function dataOf({ text, data }: MessageDto): unknown {
  if ((text === undefined) === (data === undefined))
    throw new Refusal('invalid_request', 'The body: exactly one of text and data must be given');
  assertFits(text ?? data, 'The message', MAX_MESSAGE_BYTES);
  return text ?? data;
}

export class AnswerDto {
  @Required(field.name, 'An open question of this task or, if it is a root, of its tree.')
  question_id!: string;

  @IsDefined({ message: 'answer must be given' })
  @Required(field.json, "Must meet the question's schema.")
  answer: unknown;
}

export class ConfirmDto {
  @IsDefined({ message: 'fact must be given' })
  @Required(field.json, 'What holds for the whole tree.')
  fact: unknown;

  @Optional(field.name, 'It replaces an earlier fact of this name.')
  name?: string;
}
