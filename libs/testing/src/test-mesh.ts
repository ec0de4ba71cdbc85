import { buffer, json, text } from 'node:stream/consumers';
import { Spill } from '#artifacts';
import {
  ADMIN,
  assertFits,
  CONTEXT_CAP,
  defaultMediaType,
  MAX_MESSAGE_BYTES,
  maySee,
  namedArtifact,
  noSuchTask,
  ownershipOf,
  parseDuration,
} from '#contracts';
import {
  Refusal,
  REFUSAL_STATUS,
  rootIds,
  type Bearer,
  type Criteria,
  type Move,
  type Page,
  type Task,
} from '#contracts';
import { check, CriteriaDto, LimitsDto, RootSpecDto } from '#contracts/dto';
import { HandbrainError } from '#sdk';
import type { TestMesh, TestMeshOptions } from './api.js';
import { childIn, eventsIn, inboxIn, taskIn, tasksIn } from './reading.js';
import { Simulation } from './simulation.js';

/** A mesh in this process, with the real rules, the real replay and a fake clock. It needs no closing. */
export function createTestMesh(options: TestMeshOptions): TestMesh {
  try {
    return doorTo(new Simulation(options), { ...ADMIN, role: 'admin' });
  } catch (error) {
    throw asClientError(error);
  }
}

const asClientError = (error: unknown): unknown =>
  error instanceof Refusal ? new HandbrainError(REFUSAL_STATUS[error.code], error.code, error.message) : error;

const page = <Item>(items: Item[]): Page<Item> => ({ items, next_cursor: null });

/** What the gateway and the client do together, for one user. */
function doorTo(simulation: Simulation, by: Bearer): TestMesh {
  const { store, runtime } = simulation;

  async function atRest<T>(act: () => T | Promise<T>): Promise<T> {
    try {
      await simulation.advance(0);
      return await act();
    } catch (error) {
      throw asClientError(error);
    }
  }

  const sees = (taskId: string): boolean =>
    store.tasks.has(taskId) && maySee(by, ownershipOf(store.tree(taskId), taskId));
  const visible = (taskId: string): string => {
    if (!sees(taskId)) throw noSuchTask(taskId);
    return taskId;
  };
  const get: TestMesh['get'] = (taskId) => atRest(() => taskIn(store, visible(taskId)));

  const run: TestMesh['run'] = (given) =>
    atRest(async () => {
      const terms = check(RootSpecDto, given, 'The task');
      const ids = rootIds(by, terms.session_id, simulation.nextId());
      const spec = await new Spill(store.artifacts, ids.task_id, CONTEXT_CAP).terms(terms, 'The task');
      runtime.execute({ type: 'create', ...ids, by, spec });
      return get(ids.task_id);
    });

  const move = (task_id: string, make: () => Move): Promise<Task> =>
    atRest(() => {
      runtime.execute({ ...make(), task_id, by, message_id: simulation.nextId() });
      return get(task_id);
    });

  const events: TestMesh['events'] = (taskId) => atRest(() => eventsIn(store, visible(taskId)));

  return {
    run,
    submit: run,
    get,
    child: (taskId, ...names) =>
      atRest(() => get(names.reduce((parentId, name) => childIn(store, parentId, name), visible(taskId)))),
    why: (task_id) => atRest(() => runtime.execute({ type: 'why', task_id, by })),
    list: (query = {}) => atRest(() => page(tasksIn(store, query).filter(({ task_id }) => sees(task_id)))),
    inbox: (query = {}) => atRest(() => page(inboxIn(store, by, query))),
    answer: (taskId, question_id, answer) => move(taskId, () => ({ type: 'answer', question_id, answer })),
    accept: (taskId, { version } = {}) => move(taskId, () => ({ type: 'accept', version })),
    rework: (taskId, reason, { version, ...criteria } = {}) =>
      move(taskId, () => ({
        type: 'rework',
        reason,
        version,
        ...check<Criteria>(CriteriaDto, criteria, 'The criteria'),
      })),
    resume: (taskId, limits = {}) =>
      move(taskId, () => ({ type: 'resume', stop_conditions: check(LimitsDto, limits, 'The limits') })),
    cancel: (taskId) => move(taskId, () => ({ type: 'cancel' })),
    retry: (taskId) => move(taskId, () => ({ type: 'retry' })),
    reassign: (taskId, { agent } = {}) => move(taskId, () => ({ type: 'reassign', agent })),
    message: (taskId, data) =>
      move(taskId, () => {
        assertFits(data, 'The message', MAX_MESSAGE_BYTES);
        return { type: 'message', data };
      }),
    confirm: (taskId, fact, { name } = {}) => move(taskId, () => ({ type: 'confirm', fact, name })),
    events,
    output: async (taskId) => (await events(taskId)).flatMap((event) => (event.type === 'output' ? event.text : [])),
    artifacts: {
      put: (data, { media_type = defaultMediaType(data) } = {}) =>
        atRest(() => store.artifacts.write([Buffer.from(data)], { media_type })),
      get: (which) =>
        atRest(async () => {
          const ref =
            typeof which === 'string' ? which : namedArtifact(await get(which.task_id), which.name, which.version).ref;
          const { chunks } = await store.artifacts.open(ref);
          return {
            bytes: () => buffer(chunks()),
            text: () => text(chunks()),
            json: <T>() => json(chunks()) as Promise<T>,
          };
        }),
    },
    putPolicy: (file) => atRest(() => runtime.applyPolicy(file)),
    advance: (duration) => atRest(() => simulation.advance(parseDuration(duration))),
    as: (user) => doorTo(simulation, { tenant: by.tenant, user, role: 'user' }),
  };
}
