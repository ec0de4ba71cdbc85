import { unescape } from 'node:querystring';
import { TOKEN_PREFIX } from '../access/tokens.js';

const HIDDEN = '[secret]';
/** A shorter one would also match ordinary words. Within a URL it is hidden all the same. */
const SHORTEST = 8;
/** Of another program's variable, whose value may well be a word such as `postgres`. */
const SHORTEST_FOREIGN = 16;

const TOKEN = new RegExp(`${TOKEN_PREFIX}[\\w-]{43,}`, 'g');
/** A URL's password, or the token that NATS takes in its place. It stops at a quote or a backslash, so JSON stays JSON. */
const IN_URL = /(:\/\/[^\s/?#"\\:]*:|\b(?:nats|tls):\/\/)[^\s/?#"\\]+(?=@)/g;
const SECRET_NAME = /(TOKEN|PASSWORD|SECRET|SEED|(API|ACCESS|SECRET)_KEY)$/;
const OTLP_HEADERS = /^OTEL_EXPORTER_OTLP_\w*HEADERS$/;

const known = new Set<string>();

/** Of `name=value,name=value`: each value as it is written and as it is sent, and what follows a word such as `Bearer`. */
const secretsInHeaders = (list: string): string[] =>
  [...list.matchAll(/=([^,]+)/g)]
    .flatMap(([, value = '']) => [value.trim(), ...unescape(value).split(' ')])
    .filter(({ length }) => length >= SHORTEST_FOREIGN);

function secretsIn(name: string, value: string): string[] {
  if (OTLP_HEADERS.test(name)) return secretsInHeaders(value);
  const isOurs = name.startsWith('HANDBRAIN_');
  if (SECRET_NAME.test(name)) return isOurs || value.length >= SHORTEST_FOREIGN ? [value.trim()] : [];
  if (!isOurs && !name.startsWith('AWS_ENDPOINT_URL')) return [];
  // Without a colon, all of it is a token.
  const passwords = [...value.matchAll(/:\/\/([^\s,]+)@/g)].map(([, both = '']) => both.slice(both.indexOf(':') + 1));
  const inQuery = [...value.matchAll(/[?&]password=([^&]+)/g)].map(([, password = '']) => password);
  return [...passwords, ...inQuery].flatMap((password) => [password, unescape(password)]);
}

/** From now on, `withoutSecrets` also hides the tokens and passwords in these settings. */
export function noteSecrets(env: Record<string, string | undefined>): void {
  for (const [name, value = ''] of Object.entries(env)) secretsIn(name, value).forEach(noteSecret);
}

export function noteSecret(secret: string): void {
  if (secret.length >= SHORTEST) known.add(JSON.stringify(secret).slice(1, -1)).add(secret);
}

noteSecrets(process.env);

/** Hides the mesh's tokens, the password in any URL, and the secrets that this process was given. Cut text afterwards. */
export function withoutSecrets(text: string): string {
  for (const secret of known) text = text.replaceAll(secret, HIDDEN);
  text = text.replace(TOKEN, HIDDEN);
  return text.includes('://') ? text.replace(IN_URL, `$1${HIDDEN}`) : text;
}
