import { Controller, Inject } from '@nestjs/common';
import { Ctx, MessagePattern, NatsContext, Payload } from '@nestjs/microservices';
import { partitionIn, senderOf, type Command, type PartitionBacklogs } from '#contracts';
import { backlogsOf } from '#core';
import type { Reply } from '#service';
import { Dispatch } from './dispatch.js';
import { Ownership, PATTERNS } from './ownership.js';
import { SETTINGS, type RuntimeSettings } from './settings.js';

/** Requests to a partition's owner. `Ownership` routes each partition's subjects here while it holds it. */
@Controller()
export class RuntimeController {
  constructor(
    private readonly ownership: Ownership,
    private readonly dispatch: Dispatch,
    @Inject(SETTINGS) private readonly settings: RuntimeSettings,
  ) {}

  @MessagePattern(PATTERNS.commands)
  commands(@Payload() commands: Command[], @Ctx() context: NatsContext): Promise<Reply[]> {
    const subject = context.getSubject();
    const partition = this.ownership.partition(partitionIn(subject));
    return Promise.all(commands.map((command) => partition.answer(command, subject)));
  }

  @MessagePattern(PATTERNS.heartbeat)
  heartbeat(@Payload() turns: string[], @Ctx() context: NatsContext): string[] {
    const subject = context.getSubject();
    return this.ownership.partition(partitionIn(subject)).claims.renew(senderOf(subject), turns);
  }

  @MessagePattern(PATTERNS.backlogs)
  backlogs(@Payload() { tenant }: { tenant: string }, @Ctx() context: NatsContext): PartitionBacklogs {
    const backlogs = backlogsOf(this.dispatch.dispatcher, partitionIn(context.getSubject()), tenant);
    return { runtime: this.settings.HANDBRAIN_INSTANCE, ...backlogs };
  }
}
