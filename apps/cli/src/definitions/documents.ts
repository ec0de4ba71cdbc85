import { parseDocuments, type Source } from '#contracts/yaml';
import { readText } from '../files/read-text.js';

export type { Source };

export const readDocuments = async (file: string): Promise<Source[]> => parseDocuments(await readText(file), file);

const has = (sources: Source[], keys: string[]): boolean =>
  sources.some(({ content }) => keys.some((key) => Object.hasOwn(content as object, key)));

export const DEFINITION_KEYS = ['team', 'rates', 'policy', 'quotas'];

/**
 * Files of definitions share their extensions with adapter files, so they are told apart by content.
 * Any one of an adapter file's keys will do, so one slip cannot hide it.
 */
export const isAdapterFile = (sources: Source[]): boolean =>
  has(sources, ['agent_id', 'capabilities', 'command', 'http', 'a2a', 'model']) && !has(sources, DEFINITION_KEYS);
