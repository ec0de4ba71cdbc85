import type { EventBody, EventRecord } from '../tasks/events.js';
import { sessionKeyOf } from '../tasks/ids.js';

/**
 * Part of the stored format. Events are most of what a small task stores, so each keeps only what its place does
 * not tell: the time, the narrowest of its ids less the session's key, and its body less a state's type.
 */
export type StoredEvent = [at: number, id: string, body: Partial<EventBody>];

export function packEvent({ at, task_id, run_id, turn_id }: EventRecord, body: EventBody): StoredEvent {
  const id = (turn_id ?? run_id ?? task_id).slice(sessionKeyOf(task_id).length);
  return [at, id, 'state' in body ? { ...body, type: undefined } : body];
}

export function unpackEvent(key: string, seq: number, [at, id, body]: StoredEvent): EventRecord {
  const [task, run, turn] = id.split('.');
  const task_id = `${key}${task ?? ''}`;
  return {
    seq,
    at,
    task_id,
    run_id: run && `${task_id}.${run}`,
    turn_id: turn && key + id,
    ...body,
    type: 'state' in body ? `task.${String(body.state)}` : body.type,
  } as EventRecord;
}
