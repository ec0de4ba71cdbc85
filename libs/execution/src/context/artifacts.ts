import { hash } from 'node:crypto';
import { Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { defaultMediaType, Refusal, taskInLogRef, type Artifact, type Entry } from '#contracts';
import type { ArtifactData, Context, OpenArtifact } from '#sdk';
import type { Execution } from '../execution.js';
import { assertText } from '../values.js';
import { assertWhole, begin, named, type Numbering } from './calls.js';
import type { Paged } from './knowledge.js';

const SCHEME = 'ctx-store://';

type Opened = Artifact & { chunks: () => AsyncIterable<Uint8Array> | Iterable<Uint8Array> };

export function artifactsFor(execution: Execution, next: Numbering): Context['artifacts'] {
  async function openLog(ref: string, taskId: string): Promise<Opened> {
    const log: { input: unknown; items: Entry[] } = { input: null, items: [] };
    for (let after: number | null = 0; after !== null;) {
      const page = (await execution.call({ after, ...next('log', taskId) })) as Paged<Entry> & { input: unknown };
      if (after === 0) log.input = page.input;
      log.items.push(...page.items);
      after = page.next;
    }
    const bytes = Buffer.from(JSON.stringify(log));
    const digest = `sha256:${hash('sha256', bytes)}`;
    return { ref, media_type: 'application/json', size: bytes.length, digest, chunks: () => [bytes] };
  }

  /** A spilled value has no name. It is context that the run was handed, and takes no permission. */
  async function openStored(ref: string): Promise<Opened> {
    const { name, ...opened } = await execution.read(() => execution.artifacts.open(ref));
    const permission = `artifact:read:${name ?? ''}`;
    if (name !== undefined) await execution.use(permission, () => next('use', permission));
    return opened;
  }

  async function open(which: string, version?: number): Promise<Opened> {
    const logged = taskInLogRef(which);
    if (logged !== undefined) return openLog(which, logged);
    if (which.startsWith(SCHEME)) return openStored(which);
    const own = (await execution.call({ version, ...next('locate', which) })) as Artifact;
    return { ...own, ...(await open(own.ref)) };
  }

  return {
    put(name, data, options = {}) {
      const stored = named<never>(name, "An artifact's name", () => {
        const { as = name, media_type = defaultMediaType(data) } = options;
        assertText(as, "An artifact's name");
        if (as.startsWith(SCHEME))
          throw new Refusal('invalid_request', `An artifact's name may not start with ${SCHEME}`);
        const { task_id } = execution.assignment.task;
        return execution.step({ kind: 'artifact', name, as }, async () => {
          const source = bytesOf(data, execution.signal);
          return { value: await execution.artifacts.write(source, { task_id, name: as, media_type }) };
        });
      });
      // A replay does not read it, and must not leave its file open.
      if (data instanceof Readable) {
        const close = (): unknown => data.destroy();
        data.on('error', () => undefined);
        stored.then(close, close);
      }
      return stored;
    },
    get: (which, { version } = {}) =>
      begin(async () => {
        const ref: unknown = (Object(which) as Partial<Artifact>).ref ?? which;
        assertText(ref, "An artifact's reference or name");
        if (version !== undefined) assertWhole(version, "An artifact's version", 1e9);
        return readable(execution, await open(ref, version));
      }),
  };
}

async function* bytesOf(data: ArtifactData, signal: AbortSignal): AsyncGenerator<Uint8Array> {
  const source: unknown = typeof data === 'function' ? await data() : data;
  const pieces = typeof source === 'string' || ArrayBuffer.isView(source) ? [source] : source;
  if (!(Symbol.asyncIterator in Object(pieces) || Symbol.iterator in Object(pieces))) {
    throw new Refusal('invalid_request', 'An artifact is text, bytes or a stream. Make JSON with JSON.stringify.');
  }
  for await (const piece of pieces as AsyncIterable<string | Uint8Array>) {
    signal.throwIfAborted();
    yield typeof piece === 'string' ? Buffer.from(piece) : piece;
  }
}

function readable(execution: Execution, { chunks, ...artifact }: Opened): OpenArtifact {
  async function* source(): AsyncGenerator<Uint8Array, void> {
    for await (const chunk of chunks()) {
      execution.signal.throwIfAborted();
      yield chunk;
    }
  }
  async function* stream(): AsyncGenerator<Uint8Array> {
    for (const pieces = source(); ;) {
      const { done, value } = await execution.read(() => pieces.next());
      if (done) return;
      yield value;
    }
  }
  const bytes = (): Promise<Buffer> => {
    execution.held += artifact.size;
    return execution.read(() => buffer(source()));
  };
  const text = async (): Promise<string> => new TextDecoder().decode(await bytes());
  return { ...artifact, stream, bytes, text, json: async () => JSON.parse(await text()) as unknown };
}
