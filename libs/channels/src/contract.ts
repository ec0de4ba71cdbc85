import type { Contract } from './api.js';
import { durationOf } from './options.js';
import { deduplicationOf, isLossy, type Settings } from './settings.js';

export function contractOf(settings: Settings): Contract {
  const [retention, window] = [settings.retention, deduplicationOf(settings)].map(durationOf) as [string, string];
  const lossy = isLossy(settings);
  const guarantee = lossy
    ? 'At most once to each group, from memory, unless its handler suspends it'
    : 'At least once to each group, from disk';
  const crash = lossy ? 'After a crash it skips to the end.' : 'After a crash it repeats the last moments.';
  return {
    identifiers: `A channel is named by its key, which hashes to one of ${settings.partitions} partitions. A message has a cursor, and an id if its sender gives one.`,
    order: 'Per key, as stored, one message at a time. None between keys.',
    delivery: `${guarantee}. A send is deduplicated by its key and id for ${window}.`,
    resume: `A group resumes at its stored place. ${crash} A reader resumes after its cursor, or is told of a gap.`,
    lifecycle: lossy
      ? `Created by its first send. A message is dropped after ${retention}, consumed or not.`
      : `Created by its first send. A message is reclaimed once it is older than ${retention}, and every group is past it and all before it in its partition.`,
    backpressure: `A consumer pulls only while its window has room. A key that holds ${settings.capacity} unconsumed messages refuses its sender.`,
  };
}
