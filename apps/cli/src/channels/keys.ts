import type { ReportedKey } from '#contracts';
import { safeJson } from '../terminal/text.js';

/** Quoted unless it is one plain word, so that names which differ by a space or a control character look different. */
export const nameText = (name: string): string => (/^[\p{L}\p{N}_.:/@+-]+$/u.test(name) ? name : safeJson(name));

/** Such as `user "Ada L" model small`, in the words of the options that name it. */
export function keyLabel({ user, model, session_id: session, environment, session_key }: ReportedKey): string {
  if (session === undefined && session_key !== undefined) return `tasks ${nameText(session_key)}…`;
  return Object.entries({ user, model, session, environment })
    .flatMap(([part, name]) => (name === undefined ? [] : [`${part} ${nameText(name)}`]))
    .join(' ');
}
