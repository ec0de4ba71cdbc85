import { Controller, Inject } from '@nestjs/common';
import { Ctx, MessagePattern, NatsContext, Payload } from '@nestjs/microservices';
import { canWait, isTaskId, partAt, partitionIn, type Command, type PartitionBacklogs } from '#contracts';
import { backlogsOf } from '#core';
import { Leisure, Workers, type Reply } from '#service';
import { Dispatch } from './dispatch/dispatch.js';
import { Ownership, patternOf } from './partitions/ownership.js';
import { senderOn } from './commands/senders.js';
import { SETTINGS, type RuntimeSettings } from './settings.js';
import { WorkRelay } from './dispatch/work-relay.js';

/** New tasks and results are decided so many at a time, with claims and the answers of state in between. */
const AT_A_TIME = 8;

const notOwned = (partition: number): Reply => ({
  err: { code: 'unavailable', message: `This runtime does not own partition ${partition}` },
});

/** Requests to a partition's owner. `Ownership` routes each partition's subjects here while it holds it. */
@Controller()
export class RuntimeController {
  private readonly leisure = new Leisure(AT_A_TIME);

  constructor(
    private readonly ownership: Ownership,
    private readonly dispatch: Dispatch,
    private readonly workers: Workers,
    private readonly relay: WorkRelay,
    @Inject(SETTINGS) private readonly settings: RuntimeSettings,
  ) {}

  /** A request to one partition may hold commands for any other of this runtime's. */
  @MessagePattern(patternOf('commands'))
  async commands(@Payload() commands: Command[], @Ctx() context: NatsContext): Promise<Reply[]> {
    const subject = context.getSubject();
    const sender = await senderOn(subject, this.workers);
    const addressed = this.ownership.partition(partitionIn(subject));
    const answer = (command: Command): Promise<Reply> => {
      const taskId = partAt(command, ['task_id']);
      const partition = typeof taskId === 'string' && isTaskId(taskId) ? addressed.of(taskId) : addressed.partition;
      return this.ownership.door(partition)?.answer(command, sender) ?? Promise.resolve(notOwned(partition));
    };
    const later = (command: Command): Promise<Reply> =>
      new Promise((resolve) => this.leisure.add(() => resolve(answer(command))));
    return Promise.all(commands.map((command) => (canWait(partAt(command, ['type'])) ? later : answer)(command)));
  }

  /** So that a sender can put its commands for all of them into one request. */
  @MessagePattern(patternOf('owned'))
  async owned(@Ctx() context: NatsContext): Promise<number[]> {
    await senderOn(context.getSubject(), this.workers);
    return this.ownership.owned();
  }

  @MessagePattern(patternOf('heartbeat'))
  async heartbeat(@Payload() turns: string[], @Ctx() context: NatsContext): Promise<string[]> {
    const subject = context.getSubject();
    const { worker } = await this.workers.identify(subject);
    return this.ownership.partition(partitionIn(subject)).claims.renew(worker, turns);
  }

  @MessagePattern(patternOf('work'))
  async work(@Payload() payload: unknown, @Ctx() context: NatsContext): Promise<null> {
    const subject = context.getSubject();
    const identity = await this.workers.identify(subject);
    // A runtime that was frozen may still hear what the next owner has answered.
    this.ownership.partition(partitionIn(subject));
    await this.relay.relay(identity, payload);
    return null;
  }

  @MessagePattern(patternOf('backlogs'))
  backlogs(@Payload() { tenant }: { tenant: string }, @Ctx() context: NatsContext): PartitionBacklogs {
    const backlogs = backlogsOf(this.dispatch.dispatcher, partitionIn(context.getSubject()), tenant);
    return { runtime: this.settings.HANDBRAIN_INSTANCE, ...backlogs };
  }
}
