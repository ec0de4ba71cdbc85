import { hash } from 'node:crypto';

// Part of the stored format. A team's keys share a hash tag, and users' text enters them only as a digest.

export const digest = (value: unknown): string => hash('sha256', JSON.stringify(value)).slice(0, 32);

export interface TeamRef {
  tenant: string;
  team: string;
}

export interface TeamKeys {
  /** A random word, which every write replaces. */
  stamp: string;
  /** Each `EntryRecord` by its id. */
  entries: string;
  history: (id: string) => string;
  receipt: (name: string) => string;
}

export function keysOf({ tenant, team }: TeamRef): TeamKeys {
  const prefix = `handbrain:{memory:${digest([tenant, team])}}:`;
  return {
    stamp: `${prefix}stamp`,
    entries: `${prefix}entries`,
    history: (id) => `${prefix}history:${id}`,
    receipt: (name) => `${prefix}receipt:${digest(name)}`,
  };
}
