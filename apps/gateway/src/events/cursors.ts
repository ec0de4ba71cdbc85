import { field, Optional } from '#contracts/dto';

export class ResumeQuery {
  @Optional(field.text(256, 0), 'Resumes after the event with this id. `Last-Event-ID` goes before it.')
  after?: string;
}

/** An event's number, and digits of its session's key or its root's id, by which another's cursor is told. */
export function cursorOf(key: string, seq: number): string {
  return `${seq}.${parseInt(key.slice(-5), 32)}`;
}

/** The event number in a cursor, or nothing if it is not one of this session's. */
export function readCursor(key: string, cursor: string): number | undefined {
  const seq = Number(/^\d{1,15}/.exec(cursor)?.[0]);
  return cursor === '0' || (seq >= 0 && cursor === cursorOf(key, seq)) ? seq : undefined;
}
