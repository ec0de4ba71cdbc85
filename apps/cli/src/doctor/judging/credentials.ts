import { TOKEN_PREFIX } from '#contracts';
import { commandLine } from '../../terminal/hints.js';
import { fault, ok, warning, type Finding } from '../finding.js';

const SHORTEST_TOKEN = 24;
const DAY = 86_400_000;
/** Less than the 30 days at which certificates are commonly renewed. */
const NOTICE = 14 * DAY;

export function judgeExpiry(what: string, ends: string, now: number, remedy: string): Finding {
  const end = new Date(ends);
  const when = `${end.toISOString().slice(0, 16).replace('T', ' ')} UTC`;
  if (end.getTime() <= now) return fault('credentials', `${what} expired on ${when}.`, remedy);
  if (end.getTime() < now + NOTICE) return warning('credentials', `${what} expires on ${when}.`, remedy);
  return ok('credentials', `${what} holds until ${when}.`);
}

export const judgeCertificate = (of: string, ends: string | undefined, now: number): Finding[] =>
  ends === undefined ? [] : [judgeExpiry(`The certificate ${of}`, ends, now, 'Renew it, and restart what reads it.')];

/** A token that the mesh has issued is long and random. The administrator's is whatever was chosen. */
export function judgeAdminToken(token: string, remedy: string): Finding[] {
  if (token.length < SHORTEST_TOKEN)
    return [fault('credentials', `The administrator's token has fewer than ${SHORTEST_TOKEN} characters.`, remedy)];
  return token.startsWith(TOKEN_PREFIX) ? [] : [ok('credentials', "The administrator's token is long enough.")];
}

export function judgeMode(file: string, mode: number): Finding {
  if ((mode & 0o077) === 0) return ok('credentials', `Only its owner can read ${file}.`);
  const message = `${file} holds secrets, and its mode ${(mode & 0o777).toString(8)} opens it to other users.`;
  return fault('credentials', message, `Run: ${commandLine(['600', file], undefined, ['chmod'])}`);
}
