import { MAX_COST } from '../common/limits.js';
import type { Limits, StopConditions } from '../tasks/stop-conditions.js';
import { duration, integer, number, Optional } from './fields.js';

export class LimitsDto implements Limits {
  @Optional(duration, 'How long some turn may be running. Waiting is not counted. The default is `24h`.')
  budget?: string;

  @Optional(duration, 'How long it may take by the calendar. The default is `30d`.')
  deadline?: string;

  @Optional(number(0, MAX_COST), 'The most that steps may cost. The default is no limit.')
  max_cost?: number;

  @Optional(integer(0, 100), 'How many levels of delegation may lie below it. The default is 5.')
  max_delegation_depth?: number;

  @Optional(integer(1, 1_000_000), 'How many tasks there may be, itself included. The default is 10,000.')
  max_tasks?: number;

  @Optional(integer(1, 10_000_000), 'How many runs there may be. The default is 30,000.')
  max_runs?: number;

  @Optional(integer(0, 1000), 'How often one task may be sent back. The default is 3.')
  max_rework?: number;

  @Optional(integer(1, 1_000_000), 'How many turns in a row one task may take with no progress. The default is 10.')
  max_stalled_turns?: number;

  @Optional(integer(0, 100), 'How many failed or lost runs of one task are tried again. The default is 2.')
  max_retries?: number;
}

export class StopConditionsDto extends LimitsDto implements StopConditions {
  @Optional(integer(1, 100_000), "How many of the tree's turns may be running or offered at once. The default is 64.")
  max_parallel?: number;
}
