import { TASK_ORDERS, TASK_STATES } from '#contracts';
import type { Bearer, In, TaskSearch, TaskState } from '#contracts';
import { field, Optional } from '#contracts/dto';
import { digits } from '../http/inputs.js';

/** A query may repeat a field, or join its values with commas. */
const wordsIn = (given: string | string[]): string[] => [given].flat().flatMap((text) => text.split(','));

const states: field.Kind = field.checkedBy({ type: String, enum: TASK_STATES, isArray: true }, (given: string) => {
  const unknown = wordsIn(given).find((word) => !TASK_STATES.includes(word as TaskState));
  if (unknown !== undefined)
    throw new Error(`each state must be one of ${TASK_STATES.join(', ')}, not ${JSON.stringify(unknown)}`);
});

export class ListQuery implements Omit<TaskSearch, 'state' | 'roots'> {
  @Optional(field.name, 'Plain text, in any case, within an id, session, owner, name, agent, capability, team or goal.')
  q?: string;

  @Optional(states, 'Only tasks in any of these states. They may be joined with commas.')
  state?: string | string[];

  @Optional(field.name, 'Only tasks of this session.')
  session_id?: string;

  @Optional(field.name, 'Only tasks of this tree.')
  root_id?: string;

  @Optional(field.name, 'Only tasks with this executor.')
  agent?: string;

  @Optional(field.name, 'Only tasks whose run is under way on this version of its agent.')
  agent_version?: string;

  @Optional(field.name, 'Only tasks of this team.')
  team?: string;

  @Optional(field.name, 'Only tasks of this user.')
  owner?: string;

  @Optional(field.oneOf(['true', 'false']), '`true` leaves out children.')
  roots?: string;

  @Optional(field.duration, 'Only tasks that have not changed for this duration.')
  idle_for?: string;

  @Optional(field.oneOf(TASK_ORDERS), 'By the time of creation. The default is `newest`.')
  order?: TaskSearch['order'];

  @Optional(digits(1, 500), 'The most tasks on a page. The default is 50.')
  limit?: string;

  @Optional(field.name, 'The `next_cursor` of the page before.')
  cursor?: string;
}

export function searchOf(by: Bearer, { limit = '50', cursor, state, roots, ...rest }: ListQuery): In<'list'> {
  const filter = { ...rest, state: state && (wordsIn(state) as TaskState[]), roots: roots === 'true' } as TaskSearch;
  return { by, filter, limit: Number(limit), cursor };
}
