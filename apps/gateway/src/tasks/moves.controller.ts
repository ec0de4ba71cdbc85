import { applyDecorators, Controller, HttpCode, Param, Post } from '@nestjs/common';
import { ApiOkResponse, ApiOperation } from '@nestjs/swagger';
import type { Bearer, Task } from '#contracts';
import { CallerWithRole, ForWriters } from '../http/auth.js';
import { ApiIdempotencyKey, CheckedBody, IdempotencyKey, Nothing } from '../http/inputs.js';
import { ApiGroup } from '../http/openapi.js';
import {
  AcceptDto,
  AnswerDto,
  ConfirmDto,
  dataOf,
  MessageDto,
  ReassignDto,
  ResumeTaskDto,
  ReworkDto,
} from './requests.js';
import { TaskDto } from './responses/task.js';
import { Tasks } from './tasks.js';

function MoveRoute(path: string, summary: string): MethodDecorator {
  const answer = ApiOkResponse({ type: TaskDto, description: 'The task after the move. A forbidden one gets 409.' });
  return applyDecorators(
    Post(path),
    ForWriters(),
    HttpCode(200),
    ApiOperation({ summary }),
    ApiIdempotencyKey(),
    answer,
  );
}

type Key = string | undefined;

@ApiGroup('tasks')
@Controller('v1/tasks/:id')
export class MovesController {
  constructor(private readonly tasks: Tasks) {}

  @MoveRoute('cancel', 'Cancel a task and its open descendants')
  cancel(
    @CallerWithRole() by: Bearer,
    @Param('id') id: string,
    @IdempotencyKey() key: Key,
    @CheckedBody(Nothing) _body: object,
  ): Promise<Task> {
    return this.tasks.move(by, id, { type: 'cancel' }, key);
  }

  @MoveRoute('accept', 'Accept a result that waits for review, or sign a completed root off, which archives it')
  accept(
    @CallerWithRole() by: Bearer,
    @Param('id') id: string,
    @IdempotencyKey() key: Key,
    @CheckedBody(AcceptDto) { version }: AcceptDto,
  ): Promise<Task> {
    return this.tasks.move(by, id, { type: 'accept', version }, key);
  }

  @MoveRoute('retry', 'Try a failed or rejected task again. What succeeded is kept.')
  retry(
    @CallerWithRole() by: Bearer,
    @Param('id') id: string,
    @IdempotencyKey() key: Key,
    @CheckedBody(Nothing) _body: object,
  ): Promise<Task> {
    return this.tasks.move(by, id, { type: 'retry' }, key);
  }

  @MoveRoute('reassign', "Give a task to another agent, or move its run to its own agent's current version")
  reassign(
    @CallerWithRole() by: Bearer,
    @Param('id') id: string,
    @IdempotencyKey() key: Key,
    @CheckedBody(ReassignDto) { agent }: ReassignDto,
  ): Promise<Task> {
    return this.tasks.move(by, id, { type: 'reassign', agent }, key);
  }

  @MoveRoute('resume', 'Let a halted tree go on, under raised limits')
  resume(
    @CallerWithRole() by: Bearer,
    @Param('id') id: string,
    @IdempotencyKey() key: Key,
    @CheckedBody(ResumeTaskDto) { stop_conditions }: ResumeTaskDto,
  ): Promise<Task> {
    return this.tasks.move(by, id, { type: 'resume', stop_conditions }, key);
  }

  @MoveRoute('messages', 'Leave a message for an open task, which it reads with `ctx.receive`')
  message(
    @CallerWithRole() by: Bearer,
    @Param('id') id: string,
    @IdempotencyKey() key: Key,
    @CheckedBody(MessageDto) body: MessageDto,
  ): Promise<Task> {
    return this.tasks.move(by, id, { type: 'message', data: dataOf(body) }, key);
  }

  @MoveRoute('confirm', "Confirm a fact for the task's tree")
  confirm(
    @CallerWithRole() by: Bearer,
    @Param('id') id: string,
    @IdempotencyKey() key: Key,
    @CheckedBody(ConfirmDto) { fact, name }: ConfirmDto,
  ): Promise<Task> {
    return this.tasks.move(by, id, { type: 'confirm', fact, name }, key);
  }

  @MoveRoute('rework', 'Send a result back, with new criteria if any are given')
  rework(
    @CallerWithRole() by: Bearer,
    @Param('id') id: string,
    @IdempotencyKey() key: Key,
    @CheckedBody(ReworkDto) { reason, version, acceptance, deliverables }: ReworkDto,
  ): Promise<Task> {
    return this.tasks.move(by, id, { type: 'rework', reason, version, acceptance, deliverables }, key);
  }

  @MoveRoute('answer', 'Answer an open question')
  answer(
    @CallerWithRole() by: Bearer,
    @Param('id') id: string,
    @IdempotencyKey() key: Key,
    @CheckedBody(AnswerDto) { question_id, answer }: AnswerDto,
  ): Promise<Task> {
    return this.tasks.move(by, id, { type: 'answer', question_id, answer }, key);
  }
}
