import { Injectable } from '@nestjs/common';
import { chunks, historyFields, historyItem, jsonBytes, MAX_VALUE_BYTES, maySee, partitionOf, range } from '#contracts';
import { sessionField, treeField, unpackEvent } from '#contracts';
import type { Bearer, HistoryItem, Ownership, Session, SessionRecord, Span, StateApi, StoredEvents } from '#contracts';
import { keys } from './keys.js';
import { Store } from './store.js';

const EVENTS_PAGE = 256;
const HISTORY_STEP = 25;

const seenBy = (by: Bearer | undefined, session: SessionRecord | undefined): SessionRecord | undefined =>
  session && (!by || maySee(by, session)) ? session : undefined;

@Injectable()
export class Sessions {
  constructor(private readonly store: Store) {}

  async read({ key, by, limit, before }: Parameters<StateApi['session']>[0]): Promise<Session | null> {
    const records = await this.store.read('session', key, [sessionField.session, sessionField.state]);
    const session = seenBy(by, records.get(sessionField.session));
    if (!session) return null;
    const last = Math.min(session.roots, (before ?? Infinity) - 1);
    const { history, ended } = await this.history(key, range(Math.max(1, last - limit + 1), last));
    const first = last - history.length + 1;
    return {
      session_id: session.session_id,
      history,
      next_cursor: first > 1 && !ended ? String(first) : null,
      state: Object.fromEntries(records.get(sessionField.state) ?? []),
    };
  }

  async events({ key, by, after }: Parameters<StateApi['events']>[0]): Promise<StoredEvents> {
    const session = seenBy(by, await this.head(key));
    const { seq: last = 0, at: last_at = 0, after: start = 0 } = session ?? {};
    const from = Math.max(after, start);
    const through = Math.min(last, from + EVENTS_PAGE);
    const numbers = range(from + 1, through);
    const records = await this.store.read('session', key, numbers.map(sessionField.event));
    const events = numbers.flatMap((seq) => {
      const stored = records.get(sessionField.event(seq));
      return stored ? unpackEvent(key, seq, stored) : [];
    });
    const removed = session?.removed ? await this.removedSpans(key, from, through) : [];
    // To a cursor of an earlier session of this id, all before the start is removed too.
    if (after < start) removed.unshift([1, removed[0]?.[0] === start + 1 ? (removed.shift() as Span)[1] : start]);
    return { events, removed, through, last, last_at };
  }

  async ownership(key: string): Promise<Ownership | null> {
    const session = await this.head(key);
    return session ? { tenant: session.tenant, owner: session.owner } : null;
  }

  private async head(key: string): Promise<SessionRecord | undefined> {
    return (await this.store.read('session', key, [sessionField.session])).get(sessionField.session);
  }

  private async removedSpans(key: string, after: number, through: number): Promise<Span[]> {
    const spans = keys.removed(partitionOf(key, this.store.partitions), key);
    const flat = await this.store.redis.zrangebyscore(spans, after + 1, '+inf', 'WITHSCORES', 'LIMIT', 0, EVENTS_PAGE);
    return ([...chunks(flat.map(Number), () => 1, 2)] as Span[]).filter(([first]) => first <= through);
  }

  /** Reads from the latest back, as those matter most where not all fit. It ends at a root of which nothing is kept. */
  private async history(key: string, numbers: number[]): Promise<{ history: HistoryItem[]; ended?: true }> {
    const history: HistoryItem[] = [];
    let bytes = 0;
    for (const step of chunks(numbers.toReversed(), () => 1, HISTORY_STEP)) {
      const roots = await this.store.read('session', key, step.map(sessionField.root));
      for (const item of await Promise.all(step.map((n) => this.item(key, n, roots.get(sessionField.root(n)))))) {
        if (!item) return { history, ended: true };
        bytes += jsonBytes(item);
        if (bytes > MAX_VALUE_BYTES && history.length > 0) return { history };
        history.unshift(item);
      }
    }
    return { history };
  }

  /** The tree is read first, as it may be removed at any moment. */
  private async item(key: string, number: number, rootId: string | undefined): Promise<HistoryItem | undefined> {
    if (rootId !== undefined) {
      const tree = await this.store.read('tree', rootId, historyFields(rootId));
      if (tree.get(treeField.task(rootId))) return historyItem(tree, rootId);
    }
    const field = sessionField.past(number);
    const past = (await this.store.read('session', key, [field])).get(field);
    return past?.[0] === number ? past[1] : undefined;
  }
}
