import { IsDefined } from 'class-validator';
import { quoted, refuseFaults, type Fault } from '../common/faults.js';
import { MAX_COST } from '../common/limits.js';
import type { Allowance, Quota } from '../access/quotas.js';
import { checkTyped } from './check.js';
import { duration, integer, listOf, nested, number, Optional, Required } from './fields.js';
import { FileDto } from './file.js';
import { identifierOrOthers, userOrOthers, WHOLE } from './policy.js';

const Given = IsDefined({ message: '$property must be given' });

class RateQuotaDto implements Allowance {
  @Given
  @Required(integer(1, 1_000_000), 'How many roots may be submitted at once, and in each `per`.')
  limit!: number;

  @Given
  @Required(duration, 'A duration such as `1m`.')
  per!: string;
}

class CostQuotaDto implements Allowance {
  @Given
  @Required(number(0, MAX_COST), 'The most that steps may cost in one period.')
  limit!: number;

  @Given
  @Required(duration, 'The length of a period. With `1d`, each starts at midnight in UTC.')
  per!: string;
}

export class QuotaDto implements Quota {
  @Optional(identifierOrOthers, 'A whole tenant, or `*` for each. Only the operator may name one.')
  tenant?: string;

  @Optional(userOrOthers, 'A user, or `*` for each.')
  user?: string;

  @Optional(nested(RateQuotaDto), 'Past it, a new root is refused.')
  rate?: RateQuotaDto;

  @Optional(integer(0, 1_000_000), 'How many roots may be open. Past it, a new one is refused.')
  active_tasks?: number;

  @Optional(nested(CostQuotaDto), 'A tree whose step would pass it is halted.')
  cost?: CostQuotaDto;
}

export class QuotasDto extends FileDto {
  @Given
  @Required(listOf(QuotaDto), 'All quotas. An empty list removes them.')
  quotas!: QuotaDto[];
}

/** The quotas of a file, which count only if it has no faults. */
export function readQuotas(file: unknown): { quotas: Quota[]; faults: Fault[] } {
  const { sound, faults } = checkTyped(QuotasDto, file, WHOLE);
  const { quotas = [] } = sound;
  return { quotas, faults: faults.length > 0 ? faults : [...faultsIn(quotas)] };
}

function* faultsIn(quotas: Quota[]): Generator<Fault> {
  const seen = new Set<string>();
  for (const [nth, { tenant, user, ...limits }] of quotas.entries()) {
    const fault = (why: string): Fault => ({ path: ['quotas', nth], message: `quotas[${nth}] ${why}` });
    const holder = user === undefined ? `the tenant ${quoted(tenant)}` : `the user ${quoted(user)}`;
    if ((tenant === undefined) === (user === undefined)) yield fault('must have either tenant or user');
    else if (Object.keys(limits).length === 0) yield fault('must have rate, active_tasks or cost');
    else if (seen.has(holder)) yield fault(`is the second for ${holder}: make them one`);
    seen.add(holder);
  }
}

export function checkQuotas(file: unknown): Quota[] {
  const { quotas, faults } = readQuotas(file);
  refuseFaults(faults, 'The body');
  return quotas;
}
