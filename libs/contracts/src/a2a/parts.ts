import type { Part } from '@a2a-js/sdk';
import { DEFAULT_MEDIA_TYPE, type Artifact } from '../context/artifacts.js';
import type { CapabilityDeclaration } from '../directory/directory.js';
import { isObject } from '../dto/index.js';

/** In any `metadata`, the key of what A2A has no field for. */
export const OURS = 'handbrain';

/** In the `metadata` of a message or a request, the key that names a skill. */
export const SKILL = 'skillId';

/** The extension of a card whose `params.skills` has a `SkillTerms` for each skill's id. */
export const EXTENSION = 'urn:handbrain:a2a:1';

export type SkillTerms = Pick<CapabilityDeclaration, 'input_schema' | 'output_schema' | 'constraints'>;

export const JSON_TYPE = 'application/json';

type Named = { name: string; media_type: string };

/** A file as a part carries it. */
export type FilePart = Named & ({ bytes: Buffer } | { url: string });

/** A file as an agent is given it. Nothing fetches a `url`. */
export type FileRef = Named & (Artifact | { url: string });

/** What `metadata` has under our key. It may come from anyone. */
export function oursIn(metadata: Record<string, unknown> | undefined): Record<string, unknown> {
  const ours = metadata?.[OURS];
  return isObject(ours) ? ours : {};
}

const part = (content: Part['content'], mediaType = '', filename = ''): Part => ({
  content,
  mediaType,
  filename,
  metadata: undefined,
});

export const textPart = (value: string, mediaType?: string): Part => part({ $case: 'text', value }, mediaType);

/** A data part cannot hold null, as that is what an absent field reads as. */
export function partOf(value: unknown): Part {
  if (typeof value === 'string') return textPart(value);
  return value === null || value === undefined ? textPart('null', JSON_TYPE) : part({ $case: 'data', value });
}

export const partOfFile = (file: FilePart): Part =>
  part(
    'bytes' in file ? { $case: 'raw', value: file.bytes } : { $case: 'url', value: file.url },
    file.media_type,
    file.name,
  );

export function filesIn(parts: Part[]): FilePart[] {
  return parts.flatMap(({ content, filename, mediaType }): FilePart[] => {
    const named = { name: filename || 'file', media_type: mediaType || DEFAULT_MEDIA_TYPE };
    if (content?.$case === 'raw') return [{ ...named, bytes: content.value }];
    return content?.$case === 'url' ? [{ ...named, url: content.value }] : [];
  });
}

export function parsed(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** The text parts as one text, and the data parts. Text that is marked as JSON is data. */
export function contentOf(parts: Part[], separator = '\n'): { text?: string; data: unknown[] } {
  const data = parts.flatMap(({ content }) => (content?.$case === 'data' ? [content.value as unknown] : []));
  const texts = parts.flatMap(({ content, mediaType }) =>
    content?.$case === 'text' ? { text: content.value, mediaType } : [],
  );
  if (texts.length === 0) return { data };
  const text = texts.map((one) => one.text).join(separator);
  const json = texts.every(({ mediaType }) => mediaType === JSON_TYPE) ? parsed(text) : undefined;
  return json === undefined ? { text, data } : { data: [...data, json] };
}
