import type * as C from '#contracts';
import { field, Optional, PolicyDto, QuotaDto, Required } from '#contracts/dto';
import { count, listOf, nextCursor, number, orNull, string, time } from '../http/kinds.js';

class VersionDto implements Omit<C.PolicyVersion, 'policy'> {
  @Required(count, 'Counts from 1. A run names it as `policy_version`.') version!: number;
  @Required(time, 'When it was applied.') applied_at!: string;
  @Required(string, 'The user who applied it.') applied_by!: string;
}

export class PolicyVersionDto extends VersionDto implements C.PolicyVersion {
  @Required(field.nested(PolicyDto), 'Its rules.') policy!: C.Policy;
}

export class VersionPageDto {
  @Required(listOf(VersionDto), 'Newest first.') items!: VersionDto[];
  @nextCursor next_cursor!: string | null;
}

class UsedDto implements Readonly<C.QuotaUsage['used']> {
  @Optional(count, 'The roots that are open.') active_tasks?: number;
  @Optional(number, 'In this period: what is settled, and in full what is only reserved.') cost?: number;
}

class QuotaUsageDto extends QuotaDto implements C.QuotaUsage {
  @Required(field.nested(UsedDto), 'Of each limit that it has.') used!: C.QuotaUsage['used'];
  @Optional(time, 'When the period of `cost` ends.') resets_at?: string;
}

export class UsagePageDto {
  @Required(listOf(QuotaUsageDto), "The tenant's quota and the user's, where they have one.") items!: C.QuotaUsage[];
  @Required(orNull(string), 'Always null: the list is whole.') next_cursor!: null;
}
