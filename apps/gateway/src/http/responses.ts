import { REFUSAL_STATUS } from '#contracts';
import type * as C from '#contracts';
import { field, Required } from '#contracts/dto';
import { count, string } from './kinds.js';

// What routes answer with, for OpenAPI.
// Here and in each other `responses`, `implements` keeps a class in step with its type.

export class ProblemDto implements C.Problem {
  @Required(string, 'Always `about:blank`.') type!: string;
  @Required(string, 'The name of the status.') title!: string;
  @Required(count, 'The HTTP status.') status!: number;
  @Required(field.oneOf(Object.keys(REFUSAL_STATUS)), 'Stable, for programs.') code!: C.RefusalCode;
  @Required(string, 'The cause, for people.') detail!: string;
}

export class HealthDto {
  @Required(field.oneOf(['ok']), 'Always `ok`.') status!: 'ok';
}
