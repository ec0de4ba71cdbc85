import type * as C from '#contracts';
import { ACT_OUTCOMES } from '#contracts';
import { field, Optional, Required } from '#contracts/dto';
import { listOf, nextCursor, string, time } from '../http/kinds.js';

class AuditEntryDto implements C.AuditEntry {
  @Required(string, 'Ids sort by time.') id!: string;
  @Required(time, 'When.') timestamp!: string;
  @Required(string, '`user:NAME`, `agent:NAME` or, for a plan, `team:NAME`.') actor!: string;
  @Optional(string, "The actor's tenant, if it is another.") actor_tenant?: string;
  @Optional(string, 'For an agent: the owner of its tree.') on_behalf_of?: string;
  @Required(string, 'Such as `task.create`.') action!: string;
  @Optional(string, 'What it was done to.') target?: string;
  @Optional(string, 'What the target does not tell.') detail?: string;
  @Optional(string, 'The permission that was used, asked for or lacking.') permission?: string;
  @Required(field.oneOf(ACT_OUTCOMES), '`unknown`: the mesh failed, and it may have had its effect.')
  outcome!: C.Act['outcome'];
  @Optional(string, 'The code of the refusal or failure.') code?: string;
}

export class AuditTrailPageDto {
  @Required(listOf(AuditEntryDto), 'Newest first.') items!: C.AuditEntry[];
  @nextCursor next_cursor!: string | null;
}
