import type { MemoryEntry, MemoryEntryWithHistory, MemoryRevision, MemorySource } from '#contracts';
import { ageText } from '../terminal/age.js';
import { table } from '../terminal/table.js';
import { safeLine, safeValue } from '../terminal/text.js';
import { truncate } from '../terminal/width.js';

const HEADINGS = ['ID', 'STATUS', 'SCOPE', 'AGE', 'FROM', 'TEXT'];
/** `show` has the whole text. */
const EXCERPT_WIDTH = 200;

const excerpt = (text: string): string => truncate(safeLine(text), EXCERPT_WIDTH);
const nameOf = (source: MemorySource): string => (source.kind === 'person' ? source.user : source.agent_id);
const scopeText = ({ scope, user, session_id }: MemoryEntry): string => `${scope} ${session_id ?? user ?? ''}`;

function sourceText(source: MemorySource): string {
  if (source.kind === 'person') return `the user ${source.user}`;
  const { agent_id, version, task_id, confidence, accepted_by } = source;
  const sure = confidence === null ? '' : `, confidence ${confidence}`;
  return `${agent_id}, result ${version} of task ${task_id}${sure}, accepted by ${accepted_by}`;
}

function entryRow(entry: MemoryEntry): string[] {
  const age = ageText(Date.now() - Date.parse(entry.updated_at));
  return [entry.id, entry.status, scopeText(entry), age, nameOf(entry.source), excerpt(entry.text)];
}

function revisionRow({ version, at, event, by, reason, text }: MemoryRevision): string[] {
  const details = [reason, text && `"${excerpt(text)}"`].filter(Boolean);
  return [String(version), at, event, nameOf(by), details.join(': ')];
}

export function listText(entries: MemoryEntry[]): string {
  return entries.length > 0 ? table([HEADINGS, ...entries.map(entryRow)]) : 'No entries.';
}

export function entryText(entry: MemoryEntryWithHistory): string {
  const facts = table([
    ['Entry', entry.id],
    ['Status', entry.status],
    ['Scope', scopeText(entry)],
    ['Expires', entry.expires_at],
  ]);
  // Outside the table, which would cut it at the window's edge.
  const source = `Source   ${safeLine(sourceText(entry.source))}`;
  return [facts, source, '', safeValue(entry.text), '', 'History', table(entry.history.map(revisionRow), '  ')].join(
    '\n',
  );
}

export function outcomeText({ id, status, expires_at }: MemoryEntry): string {
  return safeLine(`Entry ${id} is ${status}${status === 'verified' ? ` until ${expires_at}` : ''}`);
}
