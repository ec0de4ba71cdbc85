import { range } from '#contracts';
import { keys, partitionPrefix } from '../keys.js';
import { isEntry, isKept, type Entry } from './entries.js';
import { journalOf, tagOf } from './journal.js';
import type { Markers } from './markers.js';
import { pagesOf } from './pages.js';
import type { Primaries } from './primaries.js';

const DRAIN_EVERY = 500;

/**
 * All that Redis keeps. The partitions come first, with the lines that they bid in. The rest is copied after their
 * instant, so it has whatever they rest on: each policy that a run has pinned, and each filing that has left them.
 */
export async function* factsIn(primaries: Primaries, markers: Markers, partitions: number): AsyncGenerator<Entry[]> {
  const all = range(0, partitions - 1);
  const first = new Set([...all.map(partitionPrefix), tagOf(keys.bids(0))]);
  yield* atOneInstant(primaries, markers, first);
  // Epochs follow Redis's clock, and the next one's may be behind.
  yield all.map((partition) => ['HDEL', keys.bids(partition), 'epoch']);

  const rest = new Set<string>();
  for await (const found of primaries.keys()) {
    for (const tag of found.map(tagOf)) if (!first.has(tag)) rest.add(tag);
    await markers.keepAlive();
  }
  yield* atOneInstant(primaries, markers, rest);
}

/** A copy of keys that change meanwhile, and the journal of those changes. Together they are as at the last drain. */
async function* atOneInstant(primaries: Primaries, markers: Markers, tags: Set<string>): AsyncGenerator<Entry[]> {
  const journals = [...tags].filter(Boolean).map(journalOf);
  await markers.place(journals);
  let drainedAt = performance.now();
  async function* changes(every = 0): AsyncGenerator<Entry[]> {
    if (performance.now() < drainedAt + every) return;
    for await (const lines of markers.drain()) yield lines.flatMap(entryIn);
    drainedAt = performance.now();
  }

  for await (const found of primaries.keys()) {
    const wanted = found.filter((key) => tags.has(tagOf(key)) && isKept(key));
    for await (const entries of pagesOf(primaries.redis, wanted)) {
      yield entries;
      yield* changes(DRAIN_EVERY);
    }
    yield* changes(DRAIN_EVERY);
  }
  yield* changes();
  await markers.remove(journals);
}

function entryIn(line: string): Entry[] {
  const entry = JSON.parse(line) as Entry;
  const [verb, key] = entry;
  if (!isKept(key)) return [];
  if (isEntry(entry)) return [entry];
  throw new Error(`State has used ${verb}, which this backup cannot follow. Use the release that state runs`);
}
