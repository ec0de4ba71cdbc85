import { Controller } from '@nestjs/common';
import { Ctx, MessagePattern, NatsContext, Payload } from '@nestjs/microservices';
import { partitionIn, senderOf, type Command } from '#contracts';
import { Ownership, PATTERNS } from './ownership.js';
import { signed } from './senders.js';

/** Requests to a partition's owner. `Ownership` routes each partition's subjects here while it holds it. */
@Controller()
export class RuntimeController {
  constructor(private readonly ownership: Ownership) {}

  @MessagePattern(PATTERNS.command)
  command(@Payload() command: Command, @Ctx() context: NatsContext): Promise<unknown> {
    const subject = context.getSubject();
    return this.ownership.partition(partitionIn(subject)).engine.execute(signed(command, subject));
  }

  @MessagePattern(PATTERNS.heartbeat)
  heartbeat(@Payload() turns: string[], @Ctx() context: NatsContext): string[] {
    const subject = context.getSubject();
    return this.ownership.partition(partitionIn(subject)).claims.renew(senderOf(subject), turns);
  }
}
