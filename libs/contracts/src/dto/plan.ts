import { IsDefined } from 'class-validator';
import type { PlanTask, Sources } from '../teams/plan.js';
import { checkedBy, name, Optional, Required, type Kind } from './fields.js';
import { ChildSpecDto } from './task.js';

const isSource = (one: unknown): boolean => typeof one === 'string' && one !== '';

export const sources: Kind = checkedBy(
  { anyOf: [{ type: 'string' }, { type: 'object', additionalProperties: { type: 'string' } }] },
  (given: string | object) => {
    const all = typeof given === 'object' && !Array.isArray(given) ? Object.values(given) : [given];
    if (!all.every(isSource)) throw new Error('it must be a source such as research.notes, or one for each field');
  },
);

export class PlanTaskDto extends ChildSpecDto implements PlanTask {
  @IsDefined({ message: 'name must be given' })
  @Required(name, 'What the other tasks of the plan call it.')
  name!: string;

  @Optional(sources, "Where its input comes from: `input` or a task's name, and then fields. Or one for each field.")
  input_from?: Sources;
}
