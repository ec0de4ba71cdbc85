import { hash } from 'node:crypto';

/** Narrower than MCP's own rule, as the models' APIs take no dot and no more than 64. */
const VALID = /^[\w-]{1,64}$/;
const DIGEST_LENGTH = 12;
const MARKED = new RegExp(`_[0-9a-f]{${DIGEST_LENGTH}}$`);
const RESERVED = /^team_|^(start|get|answer|cancel)_task$/;

/** It follows from the one name alone, so no other agent or team can change it. */
export function toolNameOf(kind: 'capability' | 'team', name: string): string {
  const plain = kind === 'team' ? `team_${name}` : name;
  if (VALID.test(plain) && !MARKED.test(plain) && (kind === 'team' || !RESERVED.test(plain))) return plain;
  const stem = plain
    .normalize('NFKD')
    .replace(/\p{M}/gu, '')
    .replace(/[^\w-]+/g, '_')
    .replace(/^_+|_+$/g, '');
  const digest = hash('sha256', `${kind} ${name}`).slice(0, DIGEST_LENGTH);
  return `${stem.slice(0, 63 - DIGEST_LENGTH) || kind}_${digest}`;
}
