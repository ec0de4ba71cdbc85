import { dueOf, isSettled, must, treeField } from '#contracts';
import type { Records, TaskRecord } from '#contracts';

/** A tree as it is stored between two commands. */
export interface Tree {
  records: Records;
  tasks: TaskRecord[];
}

export const isLive = ({ runs }: TaskRecord): boolean => runs.some(({ outcome }) => outcome === undefined);
export const isAtWork = ({ state }: TaskRecord): boolean => !isSettled(state) && state !== 'submitted';

const isOnOffer = ({ state, runs, reason }: TaskRecord): boolean =>
  state === 'queued' && runs.length === 0 && reason?.code === 'offered';

const parentOf = ({ link }: TaskRecord, { records }: Tree): TaskRecord | undefined =>
  link && must(records, treeField.task(link.parent_id));

/** For each name in `depends_on`, the sibling that now has it, if any has. */
export function dependenciesOf({ task_id, link }: TaskRecord, { records, tasks }: Tree): (TaskRecord | undefined)[] {
  return (must(records, treeField.spec(task_id)).depends_on ?? []).map((name) =>
    tasks.findLast(
      ({ link: other }) => other?.name === name && other.parent_id === link?.parent_id && other.round === link.round,
    ),
  );
}

/** What is true of every task after every command. */
export const INVARIANTS: Record<string, (task: TaskRecord, tree: Tree) => boolean> = {
  'only the last run may be live': ({ runs }) => runs.slice(0, -1).every(({ outcome }) => outcome !== undefined),

  'a task is running exactly while its turn is claimed, unless it is only on offer': (task) =>
    task.turn?.claim && !isOnOffer(task) ? task.state === 'running' && isLive(task) : task.state !== 'running',

  'a refusal costs no run, and no agent runs a task that it has not accepted': ({ runs, negotiations = [] }) =>
    runs.every(({ agent_id }) => agent_id === runs[0]?.agent_id) &&
    (runs[0]?.agent_id !== 'picky' || negotiations.at(-1)?.decision === 'accept'),

  'a split task has two parts and no run, and is taken only with both': (task, { tasks }) => {
    const parts = tasks.filter(({ link }) => link?.parent_id === task.task_id);
    const taken = ['accepted', 'completed', 'archived'].includes(task.state);
    const done = parts.every(({ version, state }) => version > 0 && isSettled(state));
    return !task.split || (parts.length === 2 && task.runs.length === 0 && (!taken || done));
  },

  'a queued task has either a turn or a time to retry': ({ state, turn, retry_at }) =>
    Number(turn !== undefined && state !== 'running') + Number(retry_at !== undefined) === Number(state === 'queued'),

  'an ended or submitted task holds nothing': (task) =>
    isAtWork(task) || !(task.turn ?? (isLive(task) || dueOf(task) < Infinity || task.questions?.length)),

  'an ended or submitted task has no open descendant': (task, tree) => {
    const parent = parentOf(task, tree);
    if (parent?.split && parent.state === 'submitted') return !isAtWork(task);
    return !parent || isSettled(task.state) || (isAtWork(parent) && parent.round === task.link?.round);
  },

  'nothing starts before its dependencies are accepted': (task, tree) =>
    !(task.turn ?? isLive(task)) || dependenciesOf(task, tree).every((needed) => needed?.state === 'accepted'),

  'no result of this round rests on a superseded version': (task, tree) =>
    (task.state !== 'submitted' && task.state !== 'accepted') ||
    parentOf(task, tree)?.round !== task.link?.round ||
    dependenciesOf(task, tree).every(
      (needed) =>
        needed?.state === 'accepted' &&
        task.link?.basis?.some(({ task_id, version }) => task_id === needed.task_id && version === needed.version),
    ),

  'a task that waits for a person has a question, and no live run': (task) =>
    task.state !== 'input_required' || (Boolean(task.questions?.length) && !isLive(task)),

  'a waiting task has a timer, an open child or a dependency to wait for': (task, tree) => {
    if (task.state !== 'waiting' || dueOf(task) < Infinity) return true;
    if (task.reason?.code === 'needs_input') return Boolean(task.link?.supplies ?? task.link?.splitters);
    if (task.reason?.code !== 'depends_on')
      return tree.tasks.some((other) => other.link?.parent_id === task.task_id && isAtWork(other));
    return dependenciesOf(task, tree).some((needed) => needed?.state !== 'accepted');
  },

  'the tally equals the open questions': ({ link }, { records, tasks }) =>
    link !== undefined ||
    (records.get(treeField.tally)?.open_questions ?? 0) === tasks.flatMap(({ questions = [] }) => questions).length,

  'each submitted run made one version, and all stay readable': ({ task_id, runs, version, split }, { records }) => {
    if (split) return true;
    const submissions = runs.filter(({ outcome }) => outcome === 'submitted');
    const stored = (nth: number): number | undefined =>
      records.get(nth === version ? treeField.output(task_id) : treeField.superseded(task_id, nth))?.version;
    return submissions.length === version && submissions.every((_, i) => stored(i + 1) === i + 1);
  },
};
