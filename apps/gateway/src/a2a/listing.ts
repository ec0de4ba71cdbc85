import { TaskState, type ListTasksRequest, type ListTasksResponse, Task } from '@a2a-js/sdk';
import { chunks, jsonBytes, MAX_NAME_LENGTH, Refusal, sortable, type Outline } from '#contracts';
import type { Call } from './call.js';
import { addresseeOf } from './skills.js';
import { stateOf } from './status.js';
import { viewOf } from './view.js';

const MAX_PAGE_BYTES = 8 << 20;
const STEP = 5;

/** Its place in the list, and so the token of the page after it. */
const placeOf = ({ changed_at, task_id }: Outline): string => sortable(changed_at) + task_id;

function assertSound({
  contextId,
  pageSize = 1,
  pageToken,
  status,
  statusTimestampAfter: after,
}: ListTasksRequest): void {
  const fault = [
    contextId.length > MAX_NAME_LENGTH && `contextId may be at most ${MAX_NAME_LENGTH} characters`,
    !(pageSize >= 1 && pageSize <= 100) && 'pageSize must be from 1 to 100',
    !/^([0-9a-z]{35})?$/.test(pageToken) && 'pageToken is not one that a list gave',
    status === TaskState.UNRECOGNIZED && 'status must be a state, such as TASK_STATE_WORKING',
    after !== undefined &&
      !(/^\d{4}-.*T/.test(after) && !Number.isNaN(Date.parse(after))) &&
      'statusTimestampAfter must be a time, such as 2030-01-31T12:00:00Z',
  ].find(Boolean);
  if (fault) throw new Refusal('invalid_request', fault);
}

export async function listTasks(call: Call, request: ListTasksRequest): Promise<ListTasksResponse> {
  assertSound(request);
  const { backend, by, name } = call;
  const { contextId, status, statusTimestampAfter, pageToken, pageSize = 50, historyLength = 0 } = request;
  const outlines = await backend.state('outlines', { by, to: name, session_id: contextId || undefined });
  // An empty list must not hide a wrong name.
  if (outlines.length === 0) await addresseeOf(call);
  const since = statusTimestampAfter === undefined ? 0 : Date.parse(statusTimestampAfter);
  const all = outlines.filter(
    (one) => one.changed_at >= since && (status === TaskState.TASK_STATE_UNSPECIFIED || stateOf(one) === status),
  );
  const rest = all
    .map((one) => ({ task_id: one.task_id, place: placeOf(one) }))
    .filter(({ place }) => !pageToken || place < pageToken)
    .sort((a, b) => (a.place < b.place ? 1 : -1));

  const detail = { historyLength, artifacts: request.includeArtifacts ?? false };
  const show = async ({ task_id }: { task_id: string }): Promise<Task | []> => {
    const overview = await backend.state('overview', { by, task_id });
    const view = overview && (await viewOf(call, overview, detail));
    // It may have moved on since its outline was read.
    return view && (status === TaskState.TASK_STATE_UNSPECIFIED || view.status.state === status) ? view : [];
  };
  const tasks: Task[] = [];
  let [read, bytes] = [0, 0];
  for (const step of chunks(rest.slice(0, pageSize), () => 1, STEP)) {
    if (bytes > MAX_PAGE_BYTES) break;
    const views = (await Promise.all(step.map(show))).flat();
    tasks.push(...views);
    bytes += jsonBytes(views.map((view) => Task.toJSON(view)));
    read += step.length;
  }
  const nextPageToken = read < rest.length ? (rest[read - 1]?.place ?? '') : '';
  return { tasks, pageSize, totalSize: all.length, nextPageToken };
}
