import { unescape } from 'node:querystring';
import { TOKEN_PREFIX } from './tokens.js';

const HIDDEN = '[secret]';
/** A shorter one would also match ordinary words. Within a URL it is hidden all the same. */
const SHORTEST = 8;

const TOKEN = new RegExp(`${TOKEN_PREFIX}[\\w-]{43,}`, 'g');
/** A URL's user and password. It stops at a quote or a backslash, so JSON stays JSON. */
const USERINFO = /(?<=:\/\/)[^\s/?#"\\]+(?=@)/g;
const SECRET_SETTING = /^(HANDBRAIN|AWS)_\w*(TOKEN|PASSWORD|SECRET|SEED)/;

const known = new Set<string>();

function secretsIn(name: string, value: string): string[] {
  if (SECRET_SETTING.test(name)) return [value.trim()];
  if (!name.startsWith('HANDBRAIN_')) return [];
  // Without a colon, all of it is a token.
  const passwords = [...value.matchAll(/:\/\/([^\s,]+)@/g)].map(([, both = '']) => both.slice(both.indexOf(':') + 1));
  return passwords.flatMap((password) => [password, unescape(password)]);
}

/** From now on, `withoutSecrets` also hides the tokens and passwords in these settings. */
export function noteSecrets(env: Record<string, string | undefined>): void {
  for (const secret of Object.entries(env).flatMap(([name, value = '']) => secretsIn(name, value))) {
    if (secret.length >= SHORTEST) known.add(secret).add(JSON.stringify(secret).slice(1, -1));
  }
}

noteSecrets(process.env);

/** Hides the mesh's tokens, the credentials in any URL, and those that this process was given. Cut text afterwards. */
export function withoutSecrets(text: string): string {
  for (const secret of known) text = text.replaceAll(secret, HIDDEN);
  return text.replace(TOKEN, HIDDEN).replace(USERINFO, HIDDEN);
}
