import { STATS_RANGES } from '#contracts';
import type * as C from '#contracts';
import { field, Required } from '#contracts/dto';
import { count, listOf, number, orNull, time } from '../http/kinds.js';

class PercentilesDto implements C.Percentiles {
  @Required(count, 'The median, in milliseconds. Each is within 10% of the true value.') p50!: number;
  @Required(count, 'The 95th percentile.') p95!: number;
  @Required(count, 'The 99th percentile.') p99!: number;
}

class TaskCountsDto implements Readonly<C.Figures['tasks']> {
  @Required(count, 'Submitted and taken.') created!: number;
  @Required(count, 'By a stop condition or a quota.') halted!: number;
  @Required(count, 'One that is reworked and completes again counts again.') completed!: number;
  @Required(count, 'After their retries.') failed!: number;
  @Required(count, 'Nobody would take them.') rejected!: number;
  @Required(count, 'By a person, or by an expiry.') canceled!: number;
}

class RunCountsDto implements Readonly<C.Figures['runs']> {
  @Required(count, 'With a result.') submitted!: number;
  @Required(count, 'With an error.') failed!: number;
  @Required(count, 'Their workers fell silent.') lost!: number;
  @Required(count, 'For a person.') paused!: number;
  @Required(count, 'With their tasks, or for another agent or version.') canceled!: number;
}

const percentiles = orNull(field.nested(PercentilesDto));

class FiguresDto implements C.Figures {
  @Required(field.nested(TaskCountsDto), 'Roots.') tasks!: C.Figures['tasks'];
  @Required(field.nested(RunCountsDto), 'Runs that ended, those of children included.') runs!: C.Figures['runs'];
  @Required(percentiles, "From a root's creation to its completion.") latency_ms!: C.Percentiles | null;
  @Required(percentiles, "From a turn's being queued to its claim.") queue_ms!: C.Percentiles | null;
  @Required(percentiles, "From a run's start to its end.") run_ms!: C.Percentiles | null;
  @Required(count, 'The most turns that were seen waiting for a claim.') backlog!: number;
  @Required(number, 'What is settled, and in full what is only reserved.') cost!: number;
}

class StatsPointDto extends FiguresDto implements C.StatsPoint {
  @Required(time, 'When its step begins.') at!: string;
}

export class StatsDto implements C.Stats {
  @Required(field.oneOf(STATS_RANGES), 'How far back it goes.') range!: C.StatsRange;
  @Required(count, 'The length of a step.') step_ms!: number;
  @Required(listOf(StatsPointDto), 'One for each step, oldest first. The last is under way.') points!: C.StatsPoint[];
  @Required(field.nested(FiguresDto), 'Over the whole range.') total!: C.Figures;
}
