import { fault, isBefore, ok, type Finding } from '../finding.js';

const LEAST = { Node: '20.19', NATS: '2.10', Redis: '7.0' };
/** From the first up to the second. */
const UNSAFE_NATS = [
  ['2.11', '2.11.15'],
  ['2.12', '2.12.6'],
] as const;

const UPGRADES = {
  Node: `Install Node ${LEAST.Node} or later.`,
  NATS: 'Install NATS 2.12.6 or later, or the last of 2.10 or 2.11.',
  Redis: `Install Redis ${LEAST.Redis} or later, or Valkey.`,
};

/** `who` names the server or the program. */
export function judgeVersion(kind: keyof typeof LEAST, version: string, who: string = kind): Finding {
  const is = `${who} is version ${version}`;
  if (isBefore(version, LEAST[kind])) return fault('versions', `${is}, which is too old.`, UPGRADES[kind]);
  if (kind === 'NATS' && UNSAFE_NATS.some(([from, until]) => !isBefore(version, from) && isBefore(version, until)))
    return fault('versions', `${is}, in which any worker can have a message published anywhere.`, UPGRADES.NATS);
  return ok('versions', `${is}.`);
}
