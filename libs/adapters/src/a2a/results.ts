import { Artifact } from '@a2a-js/sdk';
import {
  MAX_ARTIFACT_BYTES,
  MAX_NAME_LENGTH,
  assertMediaType,
  DEFAULT_MEDIA_TYPE,
  Refusal,
  refusalOr,
} from '#contracts';
import { filesIn, packageOf, parsed, type FilePart, type FileRef } from '#contracts/a2a';
import type { Context, ContextPackage } from '#sdk';
import { failureOf, refusalIn } from '../outside/failures.js';
import { fetchFor, isOwn } from '../outside/fetch.js';
import { PermanentError } from '../outside/permanent-error.js';
import type { Fits } from '../fields/schema.js';
import { limitOf } from '../outside/timeout.js';
import { meantBy } from './origins.js';
import type { Remote } from './remote.js';

const MAX_FILES = 100;
const DOWNLOAD_TIMEOUT = '10m';

/** Stores the files among a remote's artifacts as the task's own. The text and data are the result. */
export async function resultOf(
  stored: unknown[],
  name: string,
  remote: Remote,
  fits: Fits,
  ctx: Context,
): Promise<ContextPackage> {
  const artifacts = stored.map((one) => Artifact.fromJSON(one));
  const given = artifacts.flatMap(({ parts, name }) =>
    filesIn(parts.map((one) => ({ ...one, filename: one.filename || name }))),
  );
  if (given.length > MAX_FILES) throw new PermanentError(`${remote.name} gave more than ${MAX_FILES} files`);
  const files: FileRef[] = [];
  for (const [nth, file] of given.entries()) files.push(await keep(file, `${name}, file ${nth + 1}`, remote, ctx));

  const said = packageOf(artifacts);
  if (!said) return { result: files.length > 0 ? { files } : null };
  // An agent that speaks only text may still mean JSON.
  const meant = typeof said.result === 'string' && !fits(said.result) ? parsed(said.result) : undefined;
  const result = meant !== undefined && fits(meant) ? meant : said.result;
  return { ...said, result, ...(files.length > 0 && { sources: [said.sources ?? [], files].flat() }) };
}

/** A URL elsewhere stays a link, or a remote could have the worker read any address for it. */
async function keep(file: FilePart, step: string, remote: Remote, ctx: Context): Promise<FileRef> {
  const name = file.name.replace(/^ctx-store:/, '').slice(0, MAX_NAME_LENGTH) || 'file';
  const isSound = !(refusalOr(() => assertMediaType(file.media_type)) instanceof Refusal);
  const media_type = isSound ? file.media_type : DEFAULT_MEDIA_TYPE;
  if ('url' in file && !(URL.canParse(file.url) && isOwn(remote.endpoint, meantBy(file.url, remote.endpoint).origin)))
    return { name, media_type, url: file.url };
  const data = 'url' in file ? () => download(meantBy(file.url, remote.endpoint), remote, ctx) : file.bytes;
  const { ref, size, digest } = await ctx.artifacts.put(step, data, { as: name, media_type });
  return { name, media_type, ref, size, digest };
}

async function* download(url: URL, { endpoint }: Remote, ctx: Context): AsyncGenerator<Uint8Array> {
  const { signal, clear } = limitOf(DOWNLOAD_TIMEOUT, 'The download of a file', ctx.signal);
  try {
    const response = await fetchFor(endpoint, MAX_ARTIFACT_BYTES)(url, { signal });
    if (!response.ok) throw failureOf(response, `A file cannot be had: ${await refusalIn(response, url.origin)}`);
    yield* (response.body ?? []) as AsyncIterable<Uint8Array>;
  } finally {
    clear();
  }
}
