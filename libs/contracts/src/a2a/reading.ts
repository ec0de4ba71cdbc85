import type { Part } from '@a2a-js/sdk';
import type { JsonSchema } from '../directory/directory.js';
import { isObject } from '../dto/index.js';
import { checkerFor } from '../schemas/index.js';
import { contentOf, parsed, type FileRef } from './parts.js';

/** What a message is to whoever has a schema for it. */
export interface Reading {
  value: unknown;
  /** Whether it meets the schema. If not, it is the nearest miss, so that a check names the cause. */
  fits: boolean;
  /** Text beside data, for which the value has no place. */
  aside?: string;
  /** Whether the value has the files in it. */
  has_files: boolean;
}

const YES_OR_NO = /^(?:(y|yes|true|ok|okay|approved?)|n|no|false|deny|denied|reject(?:ed)?)[.!]?$/;

const requiredBy = ({ required }: JsonSchema): unknown[] => (Array.isArray(required) ? required : []);
const fieldsOf = ({ properties }: JsonSchema): Record<string, unknown> => (isObject(properties) ? properties : {});

/** A schema with these two fields of A2A's own asks for the message as it was sent. */
export const wantsMessage = (schema: JsonSchema = {}): boolean =>
  ['messageId', 'parts'].every((name) => name in fieldsOf(schema));

/** The one field that must be given, else `text`, else the only one. */
function fieldForText(schema: JsonSchema): string | undefined {
  const names = Object.keys(fieldsOf(schema)).filter((name) => name !== 'files');
  const required = requiredBy(schema).filter((name) => name !== 'files');
  if (required.length === 1) return String(required[0]);
  if (names.includes('text') || (names.length === 0 && schema.type === 'object')) return 'text';
  return names.length === 1 ? names[0] : undefined;
}

/** What a text may mean, the plainest first. */
function meaningsOf(text: string): unknown[] {
  const word = text.trim().toLowerCase();
  const answer = YES_OR_NO.exec(word);
  return [text, parsed(text), answer ? answer[1] !== undefined : undefined, word].filter((one) => one !== undefined);
}

/** Reads a message's parts as an input or an answer. Its `files` go where the schema has them, or there is none. */
export function readParts(parts: Part[], schema?: JsonSchema, files: FileRef[] = []): Reading {
  const { text, data } = contentOf(parts);
  const given = data.length > 1 ? data : data[0];
  if (!schema) {
    const value = data.length > 0 ? given : files.length > 0 ? { text } : text;
    const aside = data.length > 0 ? text : undefined;
    const has_files = isObject(value) && files.length > 0;
    return { value: has_files ? { ...value, files } : value, fits: true, aside, has_files };
  }
  const field = fieldForText(schema);
  const within = (others: object): unknown[] =>
    field === undefined || text === undefined ? [] : meaningsOf(text).map((one) => ({ ...others, [field]: one }));
  const lacksText =
    isObject(given) && requiredBy(schema).some((name) => name === field && !Object.hasOwn(given, String(name)));
  const fills = text !== undefined && lacksText;
  const tries =
    data.length > 0
      ? fills
        ? within(given)
        : [given]
      : text === undefined
        ? [{}, '']
        : [...meaningsOf(text), ...within({})];
  const takesFiles = 'files' in fieldsOf(schema) && (files.length > 0 || requiredBy(schema).includes('files'));
  const values = tries.map((one) =>
    takesFiles && isObject(one) ? (files.length > 0 ? { ...one, files } : { files, ...one }) : one,
  );
  const check = checkerFor(schema);
  const fit = values.findIndex((one) => check(one, 'value') === undefined);
  const nearest = (schema.type === 'object' && values.find(isObject)) || values[0];
  return {
    value: fit < 0 ? nearest : values[fit],
    fits: fit >= 0,
    has_files: takesFiles,
    aside: data.length > 0 && !fills ? text : undefined,
  };
}
