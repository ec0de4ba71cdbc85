import { Injectable } from '@nestjs/common';
import {
  chunks,
  jsonBytes,
  MAX_VALUE_BYTES,
  must,
  range,
  sessionField,
  spilledAt,
  treeField,
  unpackEvent,
} from '#contracts';
import type { HistoryItem, Session, StateApi, StoredEvents } from '#contracts';
import { Store } from './store.js';

const EVENTS_PAGE = 256;
const HISTORY_STEP = 25;

@Injectable()
export class Sessions {
  constructor(private readonly store: Store) {}

  async read({ key, limit, before }: Parameters<StateApi['session']>[0]): Promise<Session | null> {
    const records = await this.store.read('session', key, [sessionField.session, sessionField.state]);
    const session = records.get(sessionField.session);
    if (!session) return null;
    const last = Math.min(session.roots, (before ?? Infinity) - 1);
    const history = await this.history(key, range(Math.max(1, last - limit + 1), last));
    const first = last - history.length + 1;
    return {
      session_id: session.session_id,
      history,
      next_cursor: first > 1 ? String(first) : null,
      state: Object.fromEntries(records.get(sessionField.state) ?? []),
    };
  }

  async events({ key, after }: Parameters<StateApi['events']>[0]): Promise<StoredEvents> {
    const session = (await this.store.read('session', key, [sessionField.session])).get(sessionField.session);
    const { seq: last = 0, at: last_at = 0 } = session ?? {};
    const through = Math.min(last, after + EVENTS_PAGE);
    const numbers = range(after + 1, through);
    const records = await this.store.read('session', key, numbers.map(sessionField.event));
    const events = numbers.flatMap((seq) => {
      const stored = records.get(sessionField.event(seq));
      return stored ? unpackEvent(key, seq, stored) : [];
    });
    return { events, through, last, last_at };
  }

  /** Reads from the latest back, as those matter most where not all fit. */
  private async history(key: string, numbers: number[]): Promise<HistoryItem[]> {
    const history: HistoryItem[] = [];
    let bytes = 0;
    for (const fields of chunks(numbers.toReversed().map(sessionField.root), () => 1, HISTORY_STEP)) {
      const roots = await this.store.read('session', key, fields);
      for (const item of await Promise.all(fields.map((field) => this.historyItem(must(roots, field))))) {
        bytes += jsonBytes(item);
        if (bytes > MAX_VALUE_BYTES && history.length > 0) return history;
        history.unshift(item);
      }
    }
    return history;
  }

  private async historyItem(task_id: string): Promise<HistoryItem> {
    const [task, spec, output] = [treeField.task(task_id), treeField.spec(task_id), treeField.output(task_id)];
    const records = await this.store.read('tree', task_id, [task, spec, output]);
    const { state } = must(records, task);
    const done = state === 'completed' || state === 'archived' ? records.get(output) : undefined;
    const { input = null, spilled = [] } = must(records, spec);
    const paths = [
      ...spilled.filter((path) => path === 'input'),
      ...(done?.spilled?.filter((path) => path.startsWith('result')) ?? []),
    ];
    return { task_id, state, input, result: done?.result ?? null, ...spilledAt(paths) };
  }
}
