import type { Span } from './records.js';

/** Lua passes only so many arguments to one command. */
const MAX_WORDS = 1000;

export type Write =
  | [kind: 'session' | 'tree', id: string, field: string, json: string]
  /** `note` adds to an index that keeps only its latest members. */
  | [kind: 'add' | 'remove' | 'note', index: string, member: string]
  | [kind: 'count', tenant: string, field: string, by: number]
  /** Deletes a tree, and makes its artifacts due. */
  | [kind: 'drop-tree', root_id: string, tenant: string]
  | [kind: 'drop-session', key: string]
  | [kind: 'drop-field', key: string, field: string]
  /** Deletes a span of a session's events, and notes that it is gone. */
  | [kind: 'drop-events', key: string, ...span: Span];

/** The last value that each field of each key was given. */
class Latest<Value> extends Map<string, Map<string, Value>> {
  of(key: string): Map<string, Value> {
    let fields = this.get(key);
    if (!fields) this.set(key, (fields = new Map<string, Value>()));
    return fields;
  }

  /** Lines for each key, with the words that `add` gives for its fields. */
  lines(kind: string, add: (words: string[], field: string, value: Value) => unknown): string {
    let text = '';
    for (const [key, fields] of this) {
      const words: string[] = [];
      for (const [field, value] of fields) {
        add(words, field, value);
        if (words.length >= MAX_WORDS) text += line(kind, key, words.splice(0));
      }
      if (words.length > 0) text += line(kind, key, words);
    }
    return text;
  }
}

/** Each word ends with a NUL, which JSON escapes. Lua splits such text in one call, and text with tabs word by word. */
function line(kind: string, key: string, words: (string | number)[]): string {
  let text = `${kind}\0${key}\0${words.length}\0`;
  for (const word of words) text += `${word}\0`;
  return text;
}

const pair = (words: string[], field: string, value: string | number): number => words.push(field, String(value));

/** Text with the effect that the writes have in order. Redis pays by the command, so one key's share a line. */
export function encodeWrites(writes: Iterable<Write>): string {
  const records = { session: new Latest<string>(), tree: new Latest<string>() };
  const members = new Latest<boolean>();
  const counts = new Latest<number>();
  const recordLines = (): string => records.session.lines('session', pair) + records.tree.lines('tree', pair);
  let text = '';
  for (const write of writes) {
    switch (write[0]) {
      case 'session':
      case 'tree':
        records[write[0]].of(write[1]).set(write[2], write[3]);
        break;
      case 'add':
      case 'remove':
        members.of(write[1]).set(write[2], write[0] === 'add');
        break;
      case 'count':
        counts.of(write[1]).set(write[2], (counts.of(write[1]).get(write[2]) ?? 0) + write[3]);
        break;
      default:
        // What is dropped may have been written just before, and may be written again.
        text += recordLines() + line(write[0], write[1], write.slice(2));
        records.session.clear();
        records.tree.clear();
    }
  }
  text += recordLines() + counts.lines('count', pair);
  text += members.lines('remove', (words, member, stays) => stays || words.push(member));
  return text + members.lines('add', (words, member, stays) => stays && words.push('0', member));
}
