import type { MemoryAddition, MemoryEntry, MemoryEntryWithHistory, MemoryQuery, MemoryUpdate, Page } from '#contracts';
import { get, pathTo, post } from './calls.js';
import type { Gateway } from './gateway.js';
import { request } from './request.js';

export interface MemoryClient {
  /** The best match first. Without keywords in `q`, the newest first. */
  search: (team: string, query?: MemoryQuery) => Promise<Page<MemoryEntry>>;
  /** A text that its scope has already refreshes that entry. */
  add: (team: string, entry: MemoryAddition, options?: { idempotency_key?: string }) => Promise<MemoryEntry>;
  get: (team: string, id: string) => Promise<MemoryEntryWithHistory>;
  /** Makes the caller the entry's source, and restores it if it is demoted or expired. */
  update: (team: string, id: string, update?: MemoryUpdate) => Promise<MemoryEntry>;
  /** Keeps the entry from agents until it is updated. */
  demote: (team: string, id: string, reason: string) => Promise<MemoryEntry>;
  /** Is final. */
  retire: (team: string, id: string, reason: string) => Promise<MemoryEntry>;
}

const memoryPath = (team: string, ...below: string[]): string => pathTo('teams', team, 'memory', ...below);

export function memoryClient(gateway: Gateway): MemoryClient {
  return {
    search: async (team, query) => request(gateway, get(memoryPath(team), query)),
    add: async (team, entry, options) => request(gateway, post(memoryPath(team), entry, options?.idempotency_key)),
    get: async (team, id) => request(gateway, get(memoryPath(team, id))),
    // It has a key like a POST, or a late second try could undo a demotion.
    update: async (team, id, update = {}) => request(gateway, { ...post(memoryPath(team, id), update), method: 'PUT' }),
    demote: async (team, id, reason) => request(gateway, post(memoryPath(team, id, 'demote'), { reason })),
    retire: async (team, id, reason) => request(gateway, post(memoryPath(team, id, 'retire'), { reason })),
  };
}
