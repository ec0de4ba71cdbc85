import { asksOf, isSettled, must, resolutionKey, teamOf, treeField } from '#contracts';
import type { Records, Resolution, TaskRecord } from '#contracts';

/** A tree as it is stored between two commands. */
export interface Tree {
  records: Records;
  tasks: TaskRecord[];
  /** A task's children, of every round. */
  below: (taskId: string | undefined) => TaskRecord[];
}

export function treeOf(records: Records, tasks: TaskRecord[]): Tree {
  const children = new Map<string | undefined, TaskRecord[]>();
  for (const task of tasks) children.set(task.link?.parent_id, [...(children.get(task.link?.parent_id) ?? []), task]);
  return { records, tasks, below: (taskId) => children.get(taskId) ?? [] };
}

export const isLive = ({ runs }: TaskRecord): boolean => runs.some(({ outcome }) => outcome === undefined);
export const isAtWork = ({ state }: TaskRecord): boolean => !isSettled(state) && state !== 'submitted';

const isOnOffer = ({ state, reason }: TaskRecord): boolean => state === 'queued' && reason?.code === 'offered';

const parentOf = ({ link }: TaskRecord, { records }: Tree): TaskRecord | undefined =>
  link && must(records, treeField.task(link.parent_id));

export const lineage = (task: TaskRecord | undefined, tree: Tree): TaskRecord[] =>
  task ? [task, ...lineage(parentOf(task, tree), tree)] : [];

const isCurrent = (task: TaskRecord, tree: Tree): boolean => parentOf(task, tree)?.round === task.link?.round;
const isTaken = ({ state }: TaskRecord): boolean => ['accepted', 'completed', 'archived'].includes(state);
const childrenOf = (task: TaskRecord, tree: Tree): TaskRecord[] =>
  tree.below(task.task_id).filter(({ link }) => link?.round === task.round);
const waits = ({ sleeps = [], receives = [] }: TaskRecord): boolean => sleeps.length + receives.length > 0;

/** For each name in `depends_on`, the sibling that now has it, if any has. */
export function dependenciesOf({ task_id, link }: TaskRecord, { records, below }: Tree): (TaskRecord | undefined)[] {
  return (must(records, treeField.spec(task_id)).depends_on ?? []).map((name) =>
    below(link?.parent_id).findLast(({ link: other }) => other?.name === name && other.round === link?.round),
  );
}

/** What is true of every task after every command. */
export const INVARIANTS: Record<string, (task: TaskRecord, tree: Tree) => boolean> = {
  'only the last run may be live': ({ runs }) => runs.slice(0, -1).every(({ outcome }) => outcome !== undefined),

  'a task is running exactly while its turn is claimed, unless it is only on offer': (task) =>
    task.turn?.claim && !isOnOffer(task) ? task.state === 'running' && isLive(task) : task.state !== 'running',

  'a refusal costs no run, and no agent runs a task that it has not accepted': ({
    runs: all,
    assignee,
    negotiations = [],
  }) => {
    const runs = all.slice(assignee?.runs);
    return (
      runs.every(({ agent_id }) => agent_id === (assignee ?? runs[0])?.agent_id) &&
      (runs[0]?.agent_id !== 'picky' || negotiations.at(-1)?.decision === 'accept')
    );
  },

  'a split task has two parts and no run, and is taken only with both': (task, tree) => {
    const parts = childrenOf(task, tree).filter(({ link }) => link?.splitters);
    const done = parts.every(({ version, state }) => version > 0 && isSettled(state));
    return !task.split || (parts.length === 2 && !isLive(task) && (!isTaken(task) || done));
  },

  'a queued task has a turn or a time to retry, or else its tree is halted': (
    { state, reason, turn, retry_at },
    { tasks },
  ) =>
    [turn && state !== 'running', retry_at, reason?.code === 'halted' && tasks[0]?.halt].filter(Boolean).length ===
    Number(state === 'queued'),

  'an ended or submitted task holds nothing': (task) =>
    isAtWork(task) || !(task.turn ?? (isLive(task) || waits(task) || task.questions?.length)),

  'a settled task has no timer but that of its sign-off': (task) =>
    !isSettled(task.state) ||
    [task.check_at, task.fetch_at, task.retry_at, task.review, task.halt].every((one) => !one),

  'an ended or submitted task has no open descendant': (task, tree) => {
    const parent = parentOf(task, tree);
    if (!parent || isSettled(task.state)) return true;
    if (task.link?.reviews) return parent.state === 'submitted' && parent.version === task.link.reviews;
    if (parent.split && parent.state === 'submitted') return !isAtWork(task);
    return isAtWork(parent) && (isCurrent(task, tree) || parent.journal.started_over === true);
  },

  'nothing starts before its dependencies are accepted': (task, tree) =>
    !(task.turn ?? isLive(task)) ||
    !isCurrent(task, tree) ||
    dependenciesOf(task, tree).every((needed) => needed?.state === 'accepted'),

  'no result of this round rests on a superseded version': (task, tree) =>
    (task.state !== 'submitted' && task.state !== 'accepted') ||
    !isCurrent(task, tree) ||
    dependenciesOf(task, tree).every(
      (needed) =>
        needed?.state === 'accepted' &&
        task.link?.basis?.some(({ task_id, version }) => task_id === needed.task_id && version === needed.version),
    ),

  'a task that waits for a person has a question, and no live run': (task) =>
    task.state !== 'input_required' || (Boolean(task.questions?.length) && !isLive(task)),

  'a waiting task has a timer, an open child or a dependency to wait for': (task, tree) => {
    if (task.state !== 'waiting' || waits(task) || task.blocked || !isCurrent(task, tree)) return true;
    if (task.reason?.code === 'needs_input') return Boolean(task.link?.supplies ?? task.link?.splitters);
    if (task.reason?.code !== 'depends_on') return tree.below(task.task_id).some(({ state }) => !isSettled(state));
    return dependenciesOf(task, tree).some((needed) => needed?.state !== 'accepted');
  },

  'the tally equals the open questions': ({ link }, { records, tasks }) =>
    link !== undefined ||
    (records.get(treeField.tally)?.open_questions ?? 0) === tasks.reduce((sum, task) => sum + asksOf(task), 0),

  'nothing is taken that misses its criteria or leaves a deliverable uncovered': (task, tree) => {
    if (!isTaken(task) || task.link?.splitters) return true;
    const { acceptance = {}, deliverables = [] } = must(tree.records, treeField.spec(task.task_id));
    const { result, confidence, open_questions = [], parts } = must(tree.records, treeField.output(task.task_id));
    const results = (parts ? result : [result]) as Record<string, unknown>[];
    const names = childrenOf(task, tree)
      .filter(isTaken)
      .map(({ link }) => link?.name);
    const inherited = (top: TaskRecord, name: string): boolean =>
      childrenOf(top, tree).some(
        (child) =>
          isTaken(child) &&
          (child.link?.splitters
            ? inherited(child, name)
            : must(tree.records, treeField.spec(child.task_id)).deliverables?.includes(name)),
      );
    return (
      (confidence ?? 0) >= (acceptance.min_confidence ?? 0) &&
      !(acceptance.no_open_questions && open_questions.length > 0) &&
      deliverables.every((name) => results.some((one) => name in one) || names.includes(name) || inherited(task, name))
    );
  },

  'no result is taken that is stale, or rests on a child that is': (task, tree) =>
    !isTaken(task) ||
    (!task.stale &&
      must(tree.records, treeField.output(task.task_id)).round === task.round &&
      childrenOf(task, tree).every((child) => isSettled(child.state))),

  'a run is never left with a version that it did not send back itself': (task, tree) =>
    childrenOf(task, tree).every(({ task_id, link, round }) => {
      if (tree.records.get(treeField.name(task.task_id, link?.name ?? ''))?.task_id !== task_id) return true;
      const at =
        tree.records.get(treeField.position(task.task_id, resolutionKey(link?.name ?? '', link?.nth ?? 0))) ?? 0;
      const heard = at > task.journal.round_start ? tree.records.get(treeField.entry(task.task_id, at)) : undefined;
      const { version } = (heard?.value as Partial<Resolution> | undefined)?.output ?? {};
      const output = tree.records.get(treeField.output(task_id));
      return version === undefined || (output?.version === version && output.round === round);
    }),

  'nobody reviews their own work': (task, tree) =>
    !task.link?.reviews ||
    isSettled(task.state) ||
    !parentOf(task, tree)?.runs.some(({ agent_id }) => agent_id === task.route?.agent_id),

  'work stays in its team, and enters an inner team only through its leader': (task, tree) => {
    const parent = parentOf(task, tree);
    const team = teamOf(tree.records, task);
    if (!team || task.link?.reviews || !task.turn) return true;
    const agent = task.route?.agent_id ?? '';
    if (!parent || task.team?.task_id === task.task_id) return agent === (team.leader ?? team.integrator);
    const delegators = [parent.route?.agent_id, ...parent.runs.map(({ agent_id }) => agent_id)];
    return [...(team.members ?? [agent]), ...delegators].includes(agent);
  },

  'each submitted run made one version, and all stay readable': ({ task_id, runs, version }, { records, below }) => {
    if (below(task_id).some(({ link }) => link?.digest === '' && !link.reviews)) return true;
    const submissions = runs.filter(({ outcome }) => outcome === 'submitted');
    const stored = (nth: number): number | undefined =>
      records.get(nth === version ? treeField.output(task_id) : treeField.superseded(task_id, nth))?.version;
    return submissions.length === version && submissions.every((_, i) => stored(i + 1) === i + 1);
  },
};
