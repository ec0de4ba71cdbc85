import { buffer, json, text } from 'node:stream/consumers';
import { assertArtifactFits, assertMediaType, defaultMediaType, namedArtifact, Refusal } from '#contracts';
import { REFUSAL_STATUS, type Artifact, type Task } from '#contracts';
import { get, invalid, pathTo } from './calls.js';
import { describe, download, type Described } from './download.js';
import { HandbrainError } from './error.js';
import type { Gateway } from './gateway.js';
import { request } from './request.js';
import { upload } from './upload.js';

/** Each way of reading starts from the first byte, and fails at the end unless the bytes have the digest. */
interface Download extends Described {
  stream: () => AsyncIterableIterator<Uint8Array>;
  bytes: () => Promise<Uint8Array>;
  text: () => Promise<string>;
  json: <T = unknown>() => Promise<T>;
}

export interface ArtifactsClient {
  /** Resolves once all of it is on disk. A stream is not held in memory, and so is tried only once. */
  put: (
    data: string | Uint8Array | AsyncIterable<Uint8Array | string>,
    options?: { media_type?: string; signal?: AbortSignal },
  ) => Promise<Artifact>;
  /** Takes a `ctx-store://` reference, or a task's name for it. The default version is the latest. */
  get: (
    which: string | { task_id: string; name: string; version?: number },
    options?: { signal?: AbortSignal },
  ) => Promise<Download>;
}

/** Applies one of the mesh's rules here, and fails as the mesh would. */
function checked<T>(rule: () => T): T {
  try {
    return rule();
  } catch (error) {
    throw error instanceof Refusal ? new HandbrainError(REFUSAL_STATUS[error.code], error.code, error.message) : error;
  }
}

export function artifactsClient(gateway: Gateway): ArtifactsClient {
  async function find(which: Parameters<ArtifactsClient['get']>[0], signal?: AbortSignal): Promise<Described> {
    if (typeof which === 'string') return describe(gateway, which, signal);
    const task = await request<Task>(gateway, get(pathTo('tasks', which.task_id)), { signal });
    return checked(() => namedArtifact(task, which.name, which.version));
  }

  return {
    async put(data, options = {}) {
      const { media_type = defaultMediaType(data) } = options;
      const source = typeof data === 'string' ? Buffer.from(data) : data;
      checked(() => assertMediaType(media_type));
      if (ArrayBuffer.isView(source)) checked(() => assertArtifactFits(source.length));
      else if (!(Symbol.asyncIterator in Object(source))) throw invalid('An artifact is text, bytes or a stream');
      return upload(gateway, source, media_type, options.signal);
    },
    async get(which, { signal } = {}) {
      const found = await find(which, signal);
      const stream = (): AsyncIterableIterator<Uint8Array> => download(gateway, found, signal);
      return {
        ...found,
        stream,
        bytes: () => buffer(stream()),
        text: () => text(stream()),
        json: <T>() => json(stream()) as Promise<T>,
      };
    },
  };
}
