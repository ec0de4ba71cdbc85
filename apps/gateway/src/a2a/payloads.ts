import { Part, type Artifact, type StreamResponse, type Task, type TaskStatus } from '@a2a-js/sdk';
import { chunks, jsonBytes } from '#contracts';
import { JSON_TYPE, textPart } from '#contracts/a2a';
import type { Ids } from './status.js';

/** The SDK's client takes no event of more than 4 MiB. */
const MAX_WHOLE_BYTES = 3 << 20;
/** Escaped, so many characters stay within that. */
const CHUNK = /[^]{1,500000}/gu;

export const statusUpdate = ({ task_id, session_id }: Ids, status: TaskStatus): StreamResponse => ({
  payload: { $case: 'statusUpdate', value: { taskId: task_id, contextId: session_id, status, metadata: undefined } },
});

const sizeOf = (part: Part): number => jsonBytes(Part.toJSON(part));

/** Data can be cut only as the text of its JSON. */
function cut(part: Part): Part[] {
  const { content } = part;
  if ((content?.$case !== 'text' && content?.$case !== 'data') || sizeOf(part) <= MAX_WHOLE_BYTES) return [part];
  const [text, mediaType] =
    content.$case === 'text' ? [content.value, part.mediaType] : [JSON.stringify(content.value), JSON_TYPE];
  return (text.match(CHUNK) ?? []).map((piece) => textPart(piece, mediaType));
}

export const artifactUpdate = (
  { id: taskId, contextId }: Task,
  artifact: Artifact,
  append = false,
  lastChunk = true,
): StreamResponse => ({
  payload: { $case: 'artifactUpdate', value: { taskId, contextId, artifact, append, lastChunk, metadata: undefined } },
});

export const artifactUpdates = (task: Task): StreamResponse[] =>
  task.artifacts.flatMap((whole) =>
    [...chunks(whole.parts.flatMap(cut), sizeOf, MAX_WHOLE_BYTES)].map((parts, i, all) =>
      artifactUpdate(
        task,
        { ...whole, parts, metadata: i === 0 ? whole.metadata : undefined },
        i > 0,
        i + 1 === all.length,
      ),
    ),
  );
