import type { ChannelKey } from '#contracts';
import { safeJson } from '../terminal/text.js';

/** Quoted unless it is one plain word, so that names which differ by a space or a control character look different. */
export const nameText = (name: string): string => (/^[\p{L}\p{N}_.:/@+-]+$/u.test(name) ? name : safeJson(name));

/** Such as `user "Ada L" model small`, in the words of the options that name it. */
export function keyLabel({ user, model, session_id: session, environment }: ChannelKey): string {
  return Object.entries({ user, model, session, environment })
    .flatMap(([part, name]) => (name === undefined ? [] : [`${part} ${nameText(name)}`]))
    .join(' ');
}
