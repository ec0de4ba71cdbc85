import { quoted } from '../common/faults.js';
import { assertFits } from '../common/limits.js';
import { BUILT_IN, MAX_PERMISSION_LENGTH } from '../access/permissions.js';
import { isObject } from './check.js';
import { checkedBy, type Kind } from './fields.js';
import { asListOf, asText } from './spellings.js';

const MAX_PATTERNS = 1000;
/** Each run below a task stores the lists that bind it. */
const MAX_LIST_BYTES = 32 * 1024;
const CALLERS = ['user', 'team', 'agent'];

/** YAML reads `tool: search` as a mapping. A kind is spelt in any case, with any space about its colon. */
function asPattern(value: unknown): unknown {
  const [only, second] = isObject(value) ? Object.entries(value) : [];
  const text = only && !second ? `${only[0]}:${String(asText(only[1] ?? ''))}` : asText(value);
  if (typeof text !== 'string') return text;
  return text
    .trim()
    .replace(
      /^(?:(?:artifact|memory)\s*:\s*(?:read|write)|user|agent|team|tool|artifact|memory)\s*(?::\s*|$)/i,
      (kind) => kind.toLowerCase().replace(/\s/g, ''),
    );
}

// A slip in a list of what is denied would deny nothing, so what can only be a slip is refused.
function faultOfPattern(text: unknown): string | undefined {
  if (typeof text !== 'string' || text === '' || text.length > MAX_PERMISSION_LENGTH)
    return `is not text of 1 to ${MAX_PERMISSION_LENGTH} characters`;
  if (/[,;\s](user|agent|team|tool|artifact|memory):/i.test(text)) return 'is one text: make each an item of the list';
  if (text.slice(0, -1).includes('*')) return 'has a * before its end';
  if (text.endsWith(':')) return 'ends in a colon: add a name or *';
  return text === asPattern(text) ? undefined : `is to be written ${quoted(asPattern(text))}`;
}

function faultOfPermission(text: unknown): string | undefined {
  const [kind = '', access = 'read'] = String(text).split(':');
  const meant = BUILT_IN.find((one) => kind.toLowerCase() === `${one}s`);
  if (meant) return `has the kind ${quoted(kind)}, which is spelt ${quoted(meant)}`;
  if (kind === 'user') return 'is a caller, and a permission is expected here';
  const lacksAccess = (kind === 'artifact' || kind === 'memory') && !['read', 'write', '*'].includes(access);
  return faultOfPattern(text) ?? (lacksAccess ? `must go on as ${kind}:read or ${kind}:write` : undefined);
}

function faultOfCaller(text: unknown): string | undefined {
  const isCaller = text === '*' || CALLERS.some((kind) => String(text).startsWith(`${kind}:`));
  return faultOfPattern(text) ?? (isCaller ? undefined : 'must be user:NAME, team:NAME, agent:NAME or *');
}

type FaultOf = (text: unknown) => string | undefined;

const asserting =
  (faultOf: FaultOf) =>
  (text: unknown): void => {
    if (faultOf(text) !== undefined) throw new Error(`${quoted(text)} ${faultOf(text) ?? ''}`);
  };

const listOf = (faultOf: FaultOf): Kind => ({
  ...checkedBy({ type: [String], maxItems: MAX_PATTERNS }, (list: unknown) => {
    if (!Array.isArray(list) || list.length > MAX_PATTERNS)
      throw new Error(`it must be a list of at most ${MAX_PATTERNS} items`);
    assertFits(list, 'it', MAX_LIST_BYTES);
    list.forEach(asserting(faultOf));
  }),
  isItem: (item) => faultOf(item) === undefined,
  respell: asListOf(asPattern),
});

export const permission: Kind = { ...checkedBy({ type: String }, asserting(faultOfPermission)), respell: asPattern };
export const permissions: Kind = listOf(faultOfPermission);
export const callers: Kind = listOf(faultOfCaller);
