import { applyDecorators, Controller, HttpCode, Param, Post } from '@nestjs/common';
import { ApiOkResponse, ApiOperation } from '@nestjs/swagger';
import type { Bearer, Move, Task } from '#contracts';
import { CallerWithRole } from '../http/auth.js';
import { ApiIdempotencyKey, CheckedBody, IdempotencyKey, Nothing } from '../http/inputs.js';
import { ApiGroup } from '../http/openapi.js';
import { TaskDto } from '../responses.js';
import { AnswerDto, ConfirmDto, ReworkDto } from './requests.js';
import { Tasks } from './tasks.js';

function MoveRoute(move: Move['type'], summary: string): MethodDecorator {
  const answer = ApiOkResponse({ type: TaskDto, description: 'The task after the move. A forbidden one gets 409.' });
  return applyDecorators(Post(move), HttpCode(200), ApiOperation({ summary }), ApiIdempotencyKey(), answer);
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

  @MoveRoute('accept', 'Sign a completed root off, which archives it')
  accept(
    @CallerWithRole() by: Bearer,
    @Param('id') id: string,
    @IdempotencyKey() key: Key,
    @CheckedBody(Nothing) _body: object,
  ): Promise<Task> {
    return this.tasks.move(by, id, { type: 'accept' }, key);
  }

  @MoveRoute('retry', 'Try a failed or rejected root again. What succeeded is kept.')
  retry(
    @CallerWithRole() by: Bearer,
    @Param('id') id: string,
    @IdempotencyKey() key: Key,
    @CheckedBody(Nothing) _body: object,
  ): Promise<Task> {
    return this.tasks.move(by, id, { type: 'retry' }, key);
  }

  @MoveRoute('reassign', "Move the run that is under way to its agent's current version. It keeps its journal.")
  reassign(
    @CallerWithRole() by: Bearer,
    @Param('id') id: string,
    @IdempotencyKey() key: Key,
    @CheckedBody(Nothing) _body: object,
  ): Promise<Task> {
    return this.tasks.move(by, id, { type: 'reassign' }, key);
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

  @MoveRoute('rework', 'Send a completed root back')
  rework(
    @CallerWithRole() by: Bearer,
    @Param('id') id: string,
    @IdempotencyKey() key: Key,
    @CheckedBody(ReworkDto) { reason }: ReworkDto,
  ): Promise<Task> {
    return this.tasks.move(by, id, { type: 'rework', reason }, key);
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
