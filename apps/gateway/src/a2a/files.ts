import { buffer } from 'node:stream/consumers';
import type { Artifact, Message, Part } from '@a2a-js/sdk';
import { assertPersonMay, personDenial, Refusal, UPLOAD, type Task } from '#contracts';
import { artifactOf, filesIn, partOfFile, type FileRef } from '#contracts/a2a';
import type { Audience } from './call.js';

/** Of all of a task's files together. The rest go by URL. */
const MAX_INLINE_BYTES = 1 << 20;
const MAX_FILES = 100;

export const urlOf = (base: string, ref: string): string => `${base}/v1/artifacts?ref=${encodeURIComponent(ref)}`;

/** The latest version under each name. */
export const storedFiles = ({ artifacts }: Task): Task['artifacts'] => [
  ...new Map(artifacts.map((one) => [one.name, one])).values(),
];

/** A file that the caller may not read goes by its URL too, which then refuses them. */
export async function fileArtifacts({ backend, by, base }: Audience, files: Task['artifacts']): Promise<Artifact[]> {
  if (files.length === 0) return [];
  const policy = (await backend.state('policy', { tenant: by.tenant })) ?? undefined;
  let room = MAX_INLINE_BYTES;
  const read = async (ref: string): Promise<Buffer> => buffer((await backend.artifacts(by.tenant).open(ref)).chunks());
  return Promise.all(
    files.map(async ({ name, media_type, ref, size, digest, version }, nth) => {
      const inline =
        nth < MAX_FILES && size > 0 && size <= room && !personDenial(policy, by.user, `artifact:read:${name}`);
      if (inline) room -= size;
      const part = partOfFile({
        name,
        media_type,
        ...(inline ? { bytes: await read(ref) } : { url: urlOf(base, ref) }),
      });
      return artifactOf(`file:${name}`, name, [part], { version, size, digest });
    }),
  );
}

/** Stores the bytes in a message with their task. It gives the files, and the message with references in their place. */
export async function storeFiles(
  { backend, by }: Audience,
  task_id: string,
  message: Message,
): Promise<{ files: FileRef[]; parts: Part[] }> {
  const count = message.parts.filter(({ content }) => content?.$case === 'raw').length;
  if (count > MAX_FILES)
    throw new Refusal('too_large', `The message has ${count} files, and the limit is ${MAX_FILES}`);
  if (count > 0) {
    const policy = (await backend.state('policy', { tenant: by.tenant })) ?? undefined;
    assertPersonMay(policy, by.user, `artifact:write:${UPLOAD}`);
  }
  const [files, parts]: [FileRef[], Part[]] = [[], []];
  for (const part of message.parts) {
    const [file] = filesIn([part]);
    if (file && 'bytes' in file) {
      const { name, media_type, bytes } = file;
      const stored = await backend.artifacts(by.tenant).write([bytes], { task_id, name: UPLOAD, media_type });
      files.push({ name, ...stored });
      parts.push({ ...part, content: { $case: 'url', value: stored.ref } });
    } else {
      if (file) files.push(file);
      parts.push(part);
    }
  }
  return { files, parts };
}
