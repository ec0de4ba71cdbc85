import { currentOf, DEFAULT_ENVIRONMENT, type DirectoryEntry } from '#contracts';

/** Each agent's current version, by name, in one environment: the default one, or else the first that has any. */
export function currentAmong<Entry extends DirectoryEntry>(entries: Entry[]): Entry[] {
  const environments = entries.map(({ environment }) => environment).sort();
  const chosen = environments.includes(DEFAULT_ENVIRONMENT) ? DEFAULT_ENVIRONMENT : environments[0];
  const here = entries.filter(({ environment }) => environment === chosen);
  const ids = [...new Set(here.map(({ agent_id }) => agent_id))].sort();
  return ids.flatMap((id) => currentOf(here.filter(({ agent_id }) => agent_id === id)) ?? []);
}
