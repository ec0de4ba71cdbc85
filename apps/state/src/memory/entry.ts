import type { Bearer, MemoryEntry, MemorySource, MemoryStatus } from '#contracts';
import { isoTime, seesAll } from '#contracts';

/** Someone's word for a text. A person's has no proposal, and so is never withdrawn. */
export interface Backing {
  proposal_id: string | null;
  source: MemorySource;
}

/** Who finds an entry. It never changes. */
export type Audience = Pick<MemoryEntry, 'scope' | 'user' | 'session_id'>;

/** Part of the stored format. */
export interface EntryRecord extends Audience, Pick<MemoryEntry, 'id' | 'text' | 'version' | 'source'> {
  format: number;
  /** `withdrawn` shows as `demoted`. Unlike a person's demotion, another accepted result undoes it. */
  standing: 'verified' | 'withdrawn' | 'demoted' | 'retired';
  /** Those who still vouch for its text, oldest first. */
  backings: Backing[];
  created_at: number;
  updated_at: number;
  expires_at: number;
}

export function statusOf({ standing, expires_at }: EntryRecord, now: number): MemoryStatus {
  if (standing === 'retired') return standing;
  if (expires_at <= now) return 'expired';
  return standing === 'verified' ? standing : 'demoted';
}

export function viewOf(entry: EntryRecord, now: number): MemoryEntry {
  const { id, text, scope, user, session_id, version, source } = entry;
  return {
    id,
    text,
    scope,
    user,
    session_id,
    status: statusOf(entry, now),
    version,
    source,
    created_at: isoTime(entry.created_at),
    updated_at: isoTime(entry.updated_at),
    expires_at: isoTime(entry.expires_at),
  };
}

export function reachesRun({ user, session_id }: Audience, run: { user: string; session_id: string }): boolean {
  return (user ?? run.user) === run.user && (session_id ?? run.session_id) === run.session_id;
}

export function reachesPerson({ user }: Audience, by: Bearer): boolean {
  return user === null || user === by.user || seesAll(by);
}
