import { hash } from 'node:crypto';
import { Controller, UseFilters } from '@nestjs/common';
import { Ctx, MessagePattern, NatsContext, Payload } from '@nestjs/microservices';
import { z } from 'zod';
import { CHUNK_BYTES, isTaskId, notInStore, Refusal, rootOf, subjects, UPLOADS } from '#contracts';
import type { ArtifactsApi, Out } from '#contracts';
import { checked } from '#service';
import { OutageFilter } from '../outage.filter.js';
import { Admission } from './admission.js';
import { ChunkStore, keyOf } from './chunk-store.js';
import { Sweeper } from './sweeper.js';

const MAX_IN_HAND = 64;

const place = z.object({
  tenant: z.string().min(1),
  owner: z
    .string()
    .refine((id) => id === UPLOADS || (isTaskId(id) && rootOf(id) === id), `must be a root's id or "${UPLOADS}"`),
  kind: z.enum(['bytes', 'manifest']),
  claimed: z.string().refine(isTaskId, "must be a task's id").optional(),
});
const putRequest = place.extend({ bytes: z.string().max(Math.ceil(CHUNK_BYTES / 3) * 4) });
const anAddress = z.string().regex(/^[0-9a-f]{64}$/);
const getRequest = place.extend({ address: anAddress, listed_in: anAddress.optional() });

/** Keeps chunks under their hashes. No request depends on another, so any replica can take it. */
@Controller()
@UseFilters(OutageFilter)
export class ArtifactsController {
  private inHand = 0;

  constructor(
    private readonly store: ChunkStore,
    private readonly sweeper: Sweeper,
    private readonly admission: Admission,
  ) {}

  @MessagePattern(subjects.artifacts('*', 'put'))
  async put(@Payload() payload: unknown, @Ctx() context: NatsContext): Out<'put', ArtifactsApi> {
    const request = checked(putRequest, payload);
    await this.admission.assertMayWrite(context.getSubject(), request);
    const bytes = Buffer.from(request.bytes, 'base64');
    const address = hash('sha256', bytes);
    await this.bounded(async () => {
      await this.sweeper.note(request);
      await this.store.put(keyOf(request, address), bytes);
    });
    return address;
  }

  @MessagePattern(subjects.artifacts('*', 'get'))
  async get(@Payload() payload: unknown, @Ctx() context: NatsContext): Out<'get', ArtifactsApi> {
    const request = checked(getRequest, payload);
    const { address } = request;
    const bytes = await this.bounded(async () =>
      (await this.admission.mayRead(context.getSubject(), request))
        ? this.store.get(keyOf(request, address))
        : undefined,
    );
    const what = request.kind === 'manifest' ? 'its manifest' : `its chunk ${address}`;
    if (!bytes) throw notInStore(what);
    if (hash('sha256', bytes) !== address) throw new Refusal('artifact_damaged', `${what} does not match its hash`);
    return bytes.toString('base64');
  }

  private async bounded<T>(work: () => Promise<T>): Promise<T> {
    if (this.inHand >= MAX_IN_HAND) throw new Refusal('busy', 'The state service has too many chunks in hand');
    this.inHand += 1;
    return work().finally(() => (this.inHand -= 1));
  }
}
