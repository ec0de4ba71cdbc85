import type { AccountRecord, Addressed, JournalMarks, Link, OutputRecord, Route, RunRecord } from './records.js';
import type { SessionRecord, TaskRecord, TreeRecord, TurnRecord } from './records.js';

// Part of the stored format. Names would be most of what a task stores, so the records that every task has are lists.
// Each common field has a place, where null stands for none. Any other fields follow in one object, at the end.
// A record that is an object, as all were in format 1, is read as it is.

type Fields = Record<string, unknown>;

interface Packing {
  pack: (record: never) => unknown;
  unpack: (stored: unknown) => unknown;
}

/** The order of the names is the stored format. None may be a field that can hold null. */
function places<T>(names: (keyof T & string)[], inner: { [Name in keyof T]?: Packing } = {}): Packing {
  const placeOf = new Map<string, number>(names.map((name, place) => [name, place]));
  const packings = names.map((name) => inner[name]);
  const empty: unknown[] = names.map(() => null);
  return {
    pack(record: Fields) {
      const list = empty.slice();
      let others: Fields | undefined;
      for (const name in record) {
        const value = record[name];
        if (value === undefined) continue;
        const place = placeOf.get(name);
        if (place === undefined) (others ??= {})[name] = value;
        else list[place] = packings[place]?.pack(value as never) ?? value;
      }
      if (others) list.push(others);
      else while (list.at(-1) === null) list.pop();
      return list;
    },
    unpack(list) {
      if (!Array.isArray(list)) return list;
      const record: Fields = {};
      names.forEach((name, place) => {
        const value: unknown = list[place] ?? undefined;
        if (value !== undefined) record[name] = packings[place]?.unpack(value) ?? value;
      });
      return Object.assign(record, list[names.length] as Fields | undefined);
    },
  };
}

const listOf = ({ pack, unpack }: Packing): Packing => ({
  pack: (records: never[]) => records.map(pack),
  unpack: (lists) => (lists as unknown[]).map(unpack),
});

const task = places<TaskRecord>(
  // prettier-ignore
  ['task_id', 'state', 'since', 'created_at', 'updated_at', 'event', 'runs', 'cause', 'turns', 'retries', 'round',
    'version', 'children', 'journal', 'route', 'stalled', 'ended', 'link', 'check_at', 'turn'],
  {
    runs: listOf(places<RunRecord>(['cause', 'agent_id', 'version', 'started_at', 'ended_at', 'outcome'])),
    journal: places<JournalMarks>(['length', 'round_start', 'retried', 'replayed', 'delegated']),
    route: places<Route>(['agent_id', 'version', 'capability', 'environment']),
    stalled: places<NonNullable<TaskRecord['stalled']>>(['progress', 'turns']),
    ended: places<Addressed>(['to', 'at', 'due']),
    link: places<Link>(['parent_id', 'name', 'round', 'nth', 'digest']),
    turn: places<TurnRecord>(['turn_id', 'queue', 'queued_at', 'ticket', 'paced', 'starts', 'claim']),
  },
);

/** By the start of their field's name. */
const PACKINGS = new Map([
  ['task', task],
  ['session', places<SessionRecord>(['format', 'tenant', 'session_id', 'owner', 'seq', 'at', 'roots', 'open'])],
  ['tree', places<TreeRecord>(['format', 'tenant', 'session_id', 'owner', 'number', 'after'])],
  ['account', places<AccountRecord>(['limits', 'tasks', 'runs', 'cost', 'millis', 'running', 'progress', 'since'])],
  ['output', places<OutputRecord>(['version', 'round', 'agent_id', 'at'])],
]);

const packingOf = (field: string): Packing | undefined =>
  PACKINGS.get(field) ?? PACKINGS.get(/^[a-z]*/.exec(field)?.[0] ?? '');

export const packRecord = (field: string, record: unknown): string =>
  JSON.stringify(packingOf(field)?.pack(record as never) ?? record);

export function unpackRecord(field: string, json: string): unknown {
  const stored: unknown = JSON.parse(json);
  return packingOf(field)?.unpack(stored) ?? stored;
}
