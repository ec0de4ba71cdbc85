import { isTaskId } from '../tasks/ids.js';
import { Refusal } from '../common/refusal.js';

/** Bytes that never change. A person reads them if they uploaded them, or may see their task. */
export interface Artifact {
  /** `ctx-store://…` */
  ref: string;
  media_type: string;
  size: number;
  /** `sha256:` and the hash in hex. */
  digest: string;
}

/** One version of what a task stored under a name. */
export interface TaskArtifact extends Artifact {
  name: string;
  version: number;
  created_at: string;
}

/** The size past which parts of a handoff or a context package travel as artifacts, unless a team sets its own. */
export const CONTEXT_CAP = 32 * 1024;
/** A value that travels as an artifact is still held in memory at both ends. */
export const MAX_SPILLED_BYTES = 8 << 20;

export const logRef = (taskId: string): string => `ctx-store://${taskId}/full-log`;

/** The task whose input and log a reference names, if it is of that kind. */
export const taskInLogRef = (ref: string): string | undefined => /^ctx-store:\/\/([^/]+)\/full-log$/.exec(ref)?.[1];

/** In base64, a chunk fits NATS's default limit of 1 MiB. Part of the stored format. */
export const CHUNK_BYTES = 512 << 10;
/** The list of so many chunks fits one chunk. */
export const MAX_ARTIFACT_BYTES = 2 ** 31;
/** Stands for the task in an artifact that has none. */
export const UPLOADS = 'uploads';
/** In permissions, the name of each of them. */
export const UPLOAD = 'upload';

export interface ChunkPlace {
  tenant: string;
  /** A root's id, or `UPLOADS`. */
  owner: string;
  /** Manifests are kept apart, so that no upload can pass for one. */
  kind: 'bytes' | 'manifest';
}

interface UnderClaim {
  /** From a worker: the task whose turn it holds. */
  claimed?: string;
}

/** What state offers to the gateway and to workers. Bytes are in base64, and an address is their SHA-256 in hex. */
export interface ArtifactsApi {
  /** Answers with the address, once the chunk is on disk. */
  put: (request: ChunkPlace & UnderClaim & { bytes: string }) => string;
  /** `listed_in` is the address of the artifact's manifest. */
  get: (request: ChunkPlace & UnderClaim & { address: string; listed_in: string }) => string;
}

export function artifactRef(address: string, taskId?: string): string {
  return `ctx-store://${taskId === undefined ? UPLOADS : `${taskId}/artifacts`}/${address}`;
}

export function parseArtifactRef(ref: string): { address: string; task_id?: string } {
  const [, task_id, address] = /^ctx-store:\/\/(?:uploads|([^/]+)\/artifacts)\/([0-9a-f]{64})$/.exec(ref) ?? [];
  if (address && (task_id === undefined || isTaskId(task_id))) return { address, task_id };
  throw new Refusal(
    'invalid_request',
    `${quoted(ref)} is not a reference to an artifact, such as ctx-store://uploads/ADDRESS or ctx-store://TASK/artifacts/ADDRESS`,
  );
}

/** The latest version under a name, or the one asked for. */
export function namedArtifact(
  { task_id, artifacts }: { task_id: string; artifacts: TaskArtifact[] },
  name: string,
  version?: number,
): TaskArtifact {
  const versions = artifacts.filter((one) => one.name === name);
  const found = versions.findLast((one) => one.version === (version ?? one.version));
  if (found) return found;
  const latest = versions.at(-1)?.version;
  const lacks = latest
    ? `version ${String(version)} of ${quoted(name)}. The latest is ${latest}`
    : `artifact ${quoted(name)}`;
  throw new Refusal('not_found', `Task ${task_id} has no ${lacks}`);
}

export const DEFAULT_MEDIA_TYPE = 'application/octet-stream';

export const defaultMediaType = (data: unknown): string =>
  typeof data === 'string' ? 'text/plain; charset=utf-8' : DEFAULT_MEDIA_TYPE;

/** Whether an error says that an artifact is missing or damaged. */
export const isArtifactFault = ({ code }: { code: string }): boolean => code.startsWith('artifact_');
export const notInStore = (what: string): Refusal => new Refusal('artifact_missing', `${what} is not in the store`);

const MAX_MEDIA_TYPE_LENGTH = 255;
const MEDIA_TYPE = /^[\w!#$&^.+-]+\/[\w!#$&^.+-]+( *;[ -~]*)?$/;

/** What passes is safe in a header. */
export function assertMediaType(text: unknown): asserts text is string {
  if (typeof text === 'string' && text.length <= MAX_MEDIA_TYPE_LENGTH && MEDIA_TYPE.test(text)) return;
  throw new Refusal(
    'invalid_request',
    `${quoted(text)} is not a media type, such as text/plain, of at most ${MAX_MEDIA_TYPE_LENGTH} ASCII characters`,
  );
}

export function assertArtifactFits(size: number): void {
  if (size > MAX_ARTIFACT_BYTES)
    throw new Refusal('too_large', `An artifact may be at most 2 GiB (${MAX_ARTIFACT_BYTES} bytes)`);
}

const quoted = (text: unknown): string => JSON.stringify(String(text).slice(0, 256));
