import { hash } from 'node:crypto';
import { Controller, UseFilters } from '@nestjs/common';
import { Ctx, MessagePattern, NatsContext, Payload } from '@nestjs/microservices';
import { z } from 'zod';
import {
  ADMIN,
  CHUNK_BYTES,
  GATEWAY,
  isTaskId,
  notInStore,
  Refusal,
  rootOf,
  RUNTIME,
  senderOf,
  subjects,
  UPLOADS,
} from '#contracts';
import type { ArtifactsApi, ChunkPlace, Out } from '#contracts';
import { OutageFilter } from '../outage.filter.js';
import { ChunkStore, folderOf } from './chunk-store.js';
import { Sweeper } from './sweeper.js';

const MAX_IN_HAND = 64;

const place = z.object({
  tenant: z.string().min(1),
  owner: z
    .string()
    .refine((id) => id === UPLOADS || (isTaskId(id) && rootOf(id) === id), `must be a root's id or "${UPLOADS}"`),
  kind: z.enum(['bytes', 'manifest']),
});
const putRequest = place.extend({ bytes: z.string().max(Math.ceil(CHUNK_BYTES / 3) * 4) });
const getRequest = place.extend({ address: z.string().regex(/^[0-9a-f]{64}$/) });

/** Keeps chunks under their hashes. No request depends on another, so any replica can take it. */
@Controller()
@UseFilters(OutageFilter)
export class ArtifactsController {
  private inHand = 0;

  constructor(
    private readonly store: ChunkStore,
    private readonly sweeper: Sweeper,
  ) {}

  @MessagePattern(subjects.artifacts('*', 'put'))
  async put(@Payload() payload: unknown, @Ctx() context: NatsContext): Out<'put', ArtifactsApi> {
    const request = admitted(putRequest, payload, context);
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
    const { address, ...request } = admitted(getRequest, payload, context);
    const bytes = await this.bounded(() => this.store.get(keyOf(request, address)));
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

/** The gateway and the runtime speak for any tenant, and a worker only for the one that the registry gave it. */
function admitted<T extends ChunkPlace>(schema: z.ZodType<T>, payload: unknown, context: NatsContext): T {
  const { data, error } = schema.safeParse(payload);
  if (error) throw new Refusal('invalid_request', z.prettifyError(error));
  if ([GATEWAY, RUNTIME].includes(senderOf(context.getSubject())) || data.tenant === ADMIN.tenant) return data;
  throw new Refusal('forbidden', "A worker may use only its own tenant's artifacts");
}

/** Part of the stored format. */
function keyOf(place: ChunkPlace, address: string): string {
  return `${folderOf(place)}${address}${place.kind === 'manifest' ? '.json' : ''}`;
}
