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

  /** A line for each key, with the words that `wordsOf` gives for its fields. */
  lines(kind: string, wordsOf: (field: string, value: Value) => string | undefined): string {
    let text = '';
    for (const [key, fields] of this) {
      let count = 0;
      for (const [field, value] of fields) {
        const words = wordsOf(field, value);
        if (words === undefined) continue;
        text += count++ % (MAX_WORDS / 2) === 0 ? `\n${kind}\t${key}\t${words}` : `\t${words}`;
      }
    }
    return text;
  }
}

const pair = (field: string, value: string | number): string => `${field}\t${value}`;

/**
 * Gives text with the effect that the writes have in order. Redis pays by the command, so all that goes to one key
 * shares a line of tab-separated words. No word holds a tab or a line break, as JSON escapes both.
 */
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
        text += `${recordLines()}\n${write.join('\t')}`;
        records.session.clear();
        records.tree.clear();
    }
  }
  text += recordLines() + counts.lines('count', pair);
  text += members.lines('remove', (member, stays) => (stays ? undefined : member));
  return text + members.lines('add', (member, stays) => (stays ? `0\t${member}` : undefined));
}
