import { Controller } from '@nestjs/common';
import { Ctx, MessagePattern, NatsContext, Payload } from '@nestjs/microservices';
import { partitionIn, senderOf, type Command } from '#contracts';
import type { Reply } from '#service';
import { Ownership, PATTERNS } from './ownership.js';

/** Requests to a partition's owner. `Ownership` routes each partition's subjects here while it holds it. */
@Controller()
export class RuntimeController {
  constructor(private readonly ownership: Ownership) {}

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
}
