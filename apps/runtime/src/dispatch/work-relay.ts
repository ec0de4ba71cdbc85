import { Injectable } from '@nestjs/common';
import { z } from 'zod';
import { ACKS, ChannelError, MAX_ACKS } from '#channels';
import { assertMayServe, IDENTIFIER, mayReplyTo, queueOf, Refusal, type WorkerIdentity } from '#contracts';
import { checked, Mesh, type WorkRequest } from '#service';
import { Outbox } from '../commands/outbox.js';

const workRequest: z.ZodType<WorkRequest> = z.object({
  agent_id: z.string().regex(IDENTIFIER),
  version: z.string().regex(IDENTIFIER),
  environment: z.string().regex(IDENTIFIER),
  window: z.int().positive().optional(),
  acks: z.array(z.tuple([z.string().max(256), z.enum(ACKS)])).max(MAX_ACKS),
  pull: z.object({ batch: z.int().positive(), reply: z.string() }).optional(),
});

/** Pulls and acknowledges work for workers, which may not use JetStream. The work itself does not pass through here. */
@Injectable()
export class WorkRelay {
  constructor(
    private readonly mesh: Mesh,
    private readonly outbox: Outbox,
  ) {}

  async relay(identity: WorkerIdentity, payload: unknown): Promise<void> {
    const request = checked(workRequest, payload);
    const { agent_id, version, environment, pull } = request;
    assertMayServe(identity, agent_id);
    if (pull && !mayReplyTo(identity.worker, pull.reply)) {
      throw new Refusal('forbidden', 'A worker may have work sent only to itself');
    }
    const queue = queueOf(identity.tenant, agent_id, version, environment);
    await this.outbox.queues.obey(queue, request, this.mesh.lease).catch((error: unknown) => {
      if (error instanceof ChannelError) throw new Refusal('forbidden', error.message);
      throw new Refusal('unavailable', `The work queue: ${(error as Error).message}`);
    });
  }
}
