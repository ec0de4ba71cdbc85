import type { ReactNode } from 'react';
import type { ChannelKey, ReportedKey } from '#contracts';
import { linkTo } from '../place.js';

export const keyText = ({ user, model, session_id, environment, session_key }: ReportedKey): string =>
  JSON.stringify([user, model, session_id, environment, session_key]);

/** A key without its second part covers all of that user's or session's channels. */
export const covers = (wide: ChannelKey, key: ChannelKey): boolean =>
  Object.entries(wide).every(([part, value]) => key[part as keyof ChannelKey] === value);

/** The open tasks of a user or a session, oldest first. A session that has not begun has none. */
export function linkToTasksOf({ user, session_id }: ReportedKey): string | undefined {
  if (user === undefined && session_id === undefined) return undefined;
  return linkTo('/tasks', { owner: user, session_id, state: 'open', order: 'oldest' });
}

export function KeyLink({ of }: { of: ReportedKey }): ReactNode {
  const name = of.user ?? of.session_id ?? of.session_key;
  const href = linkToTasksOf(of);
  const part = of.model ?? of.environment;
  return (
    <span title={name}>
      <span className="muted">{of.user === undefined ? 'session' : 'user'} </span>
      <bdi>{href ? <a href={href}>{name}</a> : name}</bdi>
      {part !== undefined && <span className="muted"> · {part}</span>}
    </span>
  );
}
