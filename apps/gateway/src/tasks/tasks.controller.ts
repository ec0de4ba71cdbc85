import { Controller, Get, Param, Post, Res } from '@nestjs/common';
import { ApiCreatedResponse, ApiNoContentResponse, ApiOkResponse, ApiOperation } from '@nestjs/swagger';
import type { FastifyReply } from 'fastify';
import { MAX_SPILLED_BYTES, sessionKeyOf } from '#contracts';
import type { Bearer, Package, Page, Task, TaskLog, TaskSummary, TreePage, Why } from '#contracts';
import { RootSpecDto } from '#contracts/dto';
import { Backend } from '../backend.js';
import { cursorOf, ResumeQuery } from '../events/cursors.js';
import { Streams } from '../events/streams.js';
import { CallerWithRole, ForReaders, ForWriters } from '../http/auth.js';
import { ApiIdempotencyKey, CheckedBody, CheckedQuery, IdempotencyKey, Nothing } from '../http/inputs.js';
import { ApiEventStream, ApiGroup } from '../http/openapi.js';
import { ApiWait, PackageQuery, PlaceQuery, Wait } from './requests.js';
import { PackageDto, TaskLogDto } from './responses/results.js';
import { SummaryPageDto, TreePageDto } from './responses/rows.js';
import { TaskDto, TaskPageDto } from './responses/task.js';
import { WhyDto } from './responses/why.js';
import { ListQuery, searchOf } from './search.js';
import { Tasks, type Waiting } from './tasks.js';

@ApiGroup('tasks')
@Controller('v1/tasks')
export class TasksController {
  constructor(
    private readonly tasks: Tasks,
    private readonly backend: Backend,
    private readonly streams: Streams,
  ) {}

  @Post()
  @ForWriters()
  @ApiOperation({ summary: 'Submit a task' })
  @ApiIdempotencyKey()
  @ApiWait
  @ApiCreatedResponse({ type: TaskDto, description: 'The task, once it is on disk.' })
  @ApiEventStream("With `Accept: text/event-stream`: its tree's events, until it is settled.")
  async submit(
    @CallerWithRole() by: Bearer,
    @CheckedBody(RootSpecDto, MAX_SPILLED_BYTES) spec: RootSpecDto,
    @Wait() millis: number,
    @IdempotencyKey() key: string | undefined,
    @Res() reply: FastifyReply,
  ): Promise<void> {
    const submit = async (waiting?: Waiting): Promise<Task> => {
      const task = await this.tasks.submit(by, spec, key, waiting);
      reply.raw.setHeader('Location', `/v1/tasks/${task.task_id}`);
      return task;
    };
    if (reply.request.headers.accept?.includes('text/event-stream')) {
      await this.streams.task(reply, async () => ({ by, task_id: (await submit()).task_id }));
    } else {
      reply.status(201).send(await submit({ millis, reply }));
    }
  }

  @Get()
  @ForReaders()
  @ApiOperation({ summary: 'List tasks, children included. A page may be short, or empty, and still have a cursor.' })
  @ApiOkResponse({ type: TaskPageDto })
  list(@CallerWithRole() by: Bearer, @CheckedQuery(ListQuery) query: ListQuery): Promise<Page<Task>> {
    return this.backend.state('list', searchOf(by, query));
  }

  @Get('summaries')
  @ForReaders()
  @ApiOperation({ summary: 'List the same tasks as small rows, without inputs, results or runs' })
  @ApiOkResponse({ type: SummaryPageDto })
  summaries(@CallerWithRole() by: Bearer, @CheckedQuery(ListQuery) query: ListQuery): Promise<Page<TaskSummary>> {
    return this.backend.state('summaries', searchOf(by, query));
  }

  @Get(':id')
  @ForReaders()
  @ApiOperation({ summary: 'Read a task' })
  @ApiWait
  @ApiOkResponse({ type: TaskDto })
  get(
    @CallerWithRole() by: Bearer,
    @Param('id') task_id: string,
    @Wait() millis: number,
    @Res({ passthrough: true }) reply: FastifyReply,
  ): Promise<Task> {
    return this.tasks.get({ by, task_id }, { millis, reply });
  }

  @Get(':id/why')
  @ForReaders()
  @ApiOperation({ summary: 'Say what a task waits for, what was refused, and which command would move it' })
  @ApiOkResponse({ type: WhyDto })
  why(@CallerWithRole() by: Bearer, @Param('id') task_id: string, @CheckedQuery(Nothing) _query: object): Promise<Why> {
    return this.backend.command({ type: 'why', task_id, by });
  }

  @Get(':id/tree')
  @ForReaders()
  @ApiOperation({ summary: 'Read the whole tree that a task is in, as small rows, 10,000 to a page' })
  @ApiOkResponse({ type: TreePageDto })
  async tree(
    @CallerWithRole() by: Bearer,
    @Param('id') task_id: string,
    @CheckedQuery(PlaceQuery) { cursor = '0' }: PlaceQuery,
  ): Promise<TreePage> {
    const { last, ...page } = await this.backend.state('nodes', { by, task_id, from: Number(cursor) });
    return { ...page, after: cursorOf(sessionKeyOf(task_id), last) };
  }

  @Get(':id/events')
  @ForReaders()
  @ApiOperation({ summary: "Follow a task's tree until the task is settled" })
  @ApiEventStream('The last event carries the task.')
  @ApiNoContentResponse({ description: 'The task is settled, and the cursor is past that.' })
  events(
    @CallerWithRole() by: Bearer,
    @Param('id') task_id: string,
    @CheckedQuery(ResumeQuery) { after }: ResumeQuery,
    @Res() reply: FastifyReply,
  ): Promise<void> {
    return this.streams.task(reply, () => ({ by, task_id }), after);
  }

  @Get(':id/package')
  @ForReaders()
  @ApiOperation({ summary: "Read one version of a task's result" })
  @ApiOkResponse({ type: PackageDto })
  package(
    @CallerWithRole() by: Bearer,
    @Param('id') task_id: string,
    @CheckedQuery(PackageQuery) { version }: PackageQuery,
  ): Promise<Package> {
    return this.backend.state('package', {
      by,
      task_id,
      version: version === undefined ? undefined : Number(version),
    });
  }

  @Get(':id/log')
  @ForReaders()
  @ApiOperation({ summary: "Read a task's input and journal, which its `context_ref` names" })
  @ApiOkResponse({ type: TaskLogDto })
  log(
    @CallerWithRole() by: Bearer,
    @Param('id') task_id: string,
    @CheckedQuery(PlaceQuery) { cursor = '0' }: PlaceQuery,
  ): Promise<TaskLog> {
    return this.backend.state('log', { by, task_id, after: Number(cursor) });
  }
}
