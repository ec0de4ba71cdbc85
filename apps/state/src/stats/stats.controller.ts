import { Controller, UseFilters } from '@nestjs/common';
import { MessagePattern } from '@nestjs/microservices';
import { parseDuration, range, STATS_RANGES, STATS_STEPS, subjects } from '#contracts';
import type { In, Out, StatsRange } from '#contracts';
import { OutageFilter } from '../outage.filter.js';
import { Store, type Script } from '../store.js';
import { seriesOf } from './series.js';

/** For how long a request that comes again is known. */
const WRITER_SECONDS = 86_400;

// Each range has a hash for each of its steps, which expires once the range has passed over it. The shortest range
// comes first, and keeps each partition's peak: their sum is the backlog, whichever runtimes reported them.
const RECORD = `
if tonumber(redis.call('GET', KEYS[1]) or 0) >= tonumber(ARGV[1]) then return end
redis.call('SET', KEYS[1], ARGV[1], 'EX', ${WRITER_SECONDS})
local function raise(key, field, to)
  local by = to - tonumber(redis.call('HGET', key, field) or 0)
  if by > 0 then redis.call('HINCRBY', key, field, by) end
  return math.max(by, 0)
end
for _, step in ipairs(cjson.decode(ARGV[2])) do
  local finest = step.places[1].key
  local backlog = tonumber(redis.call('HGET', finest, 'backlog') or 0)
  for partition, count in pairs(step.backlogs) do backlog = backlog + raise(finest, 'partition:' .. partition, count) end
  for _, place in ipairs(step.places) do
    for field, amount in pairs(step.sums) do redis.call('HINCRBYFLOAT', place.key, field, amount) end
    raise(place.key, 'backlog', backlog)
    redis.call('PEXPIRE', place.key, place.ttl)
  end
end`;

const stepOf = (name: StatsRange): number => parseDuration(STATS_STEPS[name]);
const startOf = (name: StatsRange, at: number): number => at - (at % stepOf(name));
const keyOf = (tenant: string, name: StatsRange, at: number): string =>
  `handbrain:{stats}:step:${name}:${startOf(name, at)}:${tenant}`;

/** Each tenant's history. */
@Controller()
@UseFilters(OutageFilter)
export class StatsController {
  private readonly add: Script<null>;

  constructor(private readonly store: Store) {
    this.add = store.script('recordStats', 1, RECORD);
  }

  @MessagePattern(subjects.state('recordStats'))
  record({ writer, number, steps }: In<'recordStats'>): Out<'recordStats'> {
    const placed = steps.map(({ tenant, at, sums, backlogs }) => ({
      sums,
      backlogs,
      places: STATS_RANGES.map((name) => ({ key: keyOf(tenant, name, at), ttl: parseDuration(name) + stepOf(name) })),
    }));
    return this.add(`handbrain:{stats}:writer:${writer}`, number, JSON.stringify(placed));
  }

  @MessagePattern(subjects.state('stats'))
  async read({ tenant, range: name }: In<'stats'>): Out<'stats'> {
    const step_ms = stepOf(name);
    const count = parseDuration(name) / step_ms;
    const first = startOf(name, Date.now()) - (count - 1) * step_ms;
    const steps = range(0, count - 1).map(async (nth) => {
      const stored = await this.store.redis.hgetall(keyOf(tenant, name, first + nth * step_ms));
      return Object.fromEntries(Object.entries(stored).map(([field, text]) => [field, Number(text)]));
    });
    return { range: name, step_ms, ...seriesOf(await Promise.all(steps), first, step_ms) };
  }
}
