import { Controller, UseFilters } from '@nestjs/common';
import { MessagePattern } from '@nestjs/microservices';
import { Refusal, subjects, type In, type Out } from '#contracts';
import { OutageFilter } from '../outage.filter.js';
import { newId } from './draft.js';
import { viewOf } from './entry.js';
import { Intake } from './intake.js';
import { digest } from './keys.js';
import { Memories } from './memories.js';
import { decideMove, entryFor } from './rules.js';
import { recall, search } from './search.js';

@Controller()
@UseFilters(OutageFilter)
export class MemoryController {
  constructor(
    private readonly intake: Intake,
    private readonly memories: Memories,
  ) {}

  @MessagePattern(subjects.state('recall'))
  recall(request: In<'recall'>): Out<'recall'> {
    return this.open(request, [], ({ entries }, now) => recall(entries, request, now));
  }

  @MessagePattern(subjects.state('searchMemory'))
  search(request: In<'searchMemory'>): Out<'searchMemory'> {
    const ref = { tenant: request.by.tenant, team: request.team };
    return this.open(ref, [], ({ entries }, now) => search(entries, request, now));
  }

  @MessagePattern(subjects.state('memoryEntry'))
  async entry({ by, team, id }: In<'memoryEntry'>): Out<'memoryEntry'> {
    const ref = { tenant: by.tenant, team };
    const entry = await this.open(ref, [], ({ entries }, now) => viewOf(entryFor(entries, id, by), now));
    const history = await this.memories.history(ref, id);
    // The entry may have changed between the two reads.
    return { ...entry, history: history.filter(({ version }) => version <= entry.version) };
  }

  @MessagePattern(subjects.state('moveMemory'))
  move({ by, team, move, key }: In<'moveMemory'>): Out<'moveMemory'> {
    const [name, asked] = [JSON.stringify([by.user, key]), digest(move)];
    return this.open({ tenant: by.tenant, team }, [name], (draft, now) => {
      const made = draft.receipt(name);
      if (made && made.digest !== asked)
        throw new Refusal('idempotency_conflict', 'This Idempotency-Key was used for another request');
      if (made?.id) return viewOf(entryFor(draft.entries, made.id, by), now);
      const change = decideMove(draft.entries, move, by, now, newId());
      draft.apply(change);
      draft.putReceipt(name, { id: change.entry.id, digest: asked });
      return viewOf(change.entry, now);
    });
  }

  /** Takes in the filings first, so that an entry is there as soon as its result's acceptance is committed. */
  private readonly open: Memories['open'] = async (team, receipts, work) => {
    await this.intake.catchUp();
    return this.memories.open(team, receipts, work);
  };
}
