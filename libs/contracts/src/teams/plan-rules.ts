import { circleThrough } from './circle.js';
import type { Team } from '../directory/directory.js';
import { lastKey, nearestHint, quoted, type Fault, type Path } from '../common/faults.js';
import { INPUT, needsOf, parseSource, type PlanTask, type Sources } from './plan.js';
import { PERSON, USER } from './review.js';

/** Each task of the team holds a copy of its plan. */
const MAX_PLAN_TASKS = 200;

export const agentReviewers = ({ reviewer = [] }: PlanTask): string[] =>
  [reviewer].flat().filter((one) => one !== PERSON && !one.startsWith(USER));

/** What is wrong with a team's plan. Paths start at the team. */
export function* planFaults(team: Team): Generator<Fault> {
  const { plan, leader, result_from } = team;
  if (!plan) {
    if (result_from !== undefined) yield { path: ['result_from'], message: 'result_from needs a plan' };
    return;
  }
  if (leader !== undefined)
    yield { path: ['leader'], message: 'leader cannot stand beside a plan, by which the runtime leads' };
  if (plan.length === 0 || plan.length > MAX_PLAN_TASKS) {
    yield { path: ['plan'], message: `plan must have 1 to ${MAX_PLAN_TASKS} tasks, and has ${plan.length}` };
    return;
  }
  const names = plan.map(({ name }) => name);
  for (const [nth, task] of plan.entries()) {
    const parts = [nameFaults(task, names.slice(0, nth)), staffFaults(task, team), inputFaults(task, names)];
    for (const part of parts) for (const { path, message } of part) yield { path: ['plan', nth, ...path], message };
  }
  yield* sourceFaults(['result_from'], result_from, names);
  yield* cycleFaults(plan);
}

function* nameFaults({ name }: PlanTask, earlier: string[]): Generator<Fault> {
  const fault = (why: string): Fault => ({ path: ['name'], message: `name ${quoted(name)} ${why}` });
  if (earlier.includes(name)) yield fault('is that of an earlier task');
  if (name === INPUT) yield fault("stands for the input of the team's task");
  if (name.includes('.')) yield fault('has a dot, which in a source leads to a field');
}

/** Who does a task, and who reviews it. */
function* staffFaults(task: PlanTask, { topology, members, integrator }: Team): Generator<Fault> {
  const { name, agent, capability, team, reviewer, review } = task;
  const reviewers = agentReviewers(task);
  const fault = (key: string, why: string): Fault => ({ path: [key], message: `${key} ${why}` });

  if ((agent ?? capability ?? team) === undefined)
    yield fault('agent', `must be given for ${quoted(name)}, or a capability or a team`);
  if (team !== undefined && topology !== 'hierarchical')
    yield fault('team', `${quoted(team)} can take a task only in a hierarchical team`);
  if (members) {
    const all = integrator === undefined ? members : [...members, integrator];
    for (const [key, named = []] of Object.entries({ agent, team, reviewer: reviewers })) {
      for (const one of [named].flat())
        if (!all.includes(one)) yield fault(key, `${quoted(one)} is not in members${nearestHint(one, all)}`);
    }
  }
  if (agent !== undefined && reviewers.includes(agent))
    yield fault('reviewer', `${quoted(agent)} is the task's own agent, and nobody accepts their own work`);
  if (review !== undefined && reviewer !== undefined) yield fault('review', 'cannot stand beside reviewer: keep one');
  if (topology === 'peer') return;
  if (reviewers.length > 1) yield fault('reviewer', 'can be several agents only in a peer team');
  if (review === 'peers') yield fault('review', 'can be "peers" only in a peer team');
}

function* inputFaults({ depends_on = [], input, input_from }: PlanTask, names: string[]): Generator<Fault> {
  for (const [nth, name] of depends_on.entries())
    if (!names.includes(name)) yield unknownTask(['depends_on', nth], name, names);
  yield* sourceFaults(['input_from'], input_from, names);
  if (input === undefined || input_from === undefined) return;
  if (typeof input_from === 'string')
    yield { path: ['input_from'], message: 'input_from is the whole input, so it cannot stand beside input' };
  else if (typeof input !== 'object' || Array.isArray(input))
    yield { path: ['input'], message: 'input must be an object, as input_from adds fields to it' };
}

function* sourceFaults(path: Path, sources: Sources | undefined, names: string[]): Generator<Fault> {
  if (typeof sources === 'string') {
    const { name } = parseSource(sources);
    if (name !== INPUT && !names.includes(name)) yield unknownTask(path, name, [...names, INPUT]);
  } else {
    for (const [field, source] of Object.entries(sources ?? {})) yield* sourceFaults([...path, field], source, names);
  }
}

const unknownTask = (path: Path, name: string, known: string[]): Fault => ({
  path,
  message: `${lastKey(path)} names ${quoted(name)}, which is no task of the plan${nearestHint(name, known)}`,
});

function* cycleFaults(plan: PlanTask[]): Generator<Fault> {
  const needs = new Map(plan.map((task) => [task.name, needsOf(task)]));
  for (const [nth, { name, depends_on }] of plan.entries()) {
    const cycle = circleThrough(name, (one) => needs.get(one)?.filter((other) => needs.has(other)) ?? []);
    if (!cycle) continue;
    const key = depends_on?.includes(cycle[1] ?? '') ? 'depends_on' : 'input_from';
    const message = `${key} makes a cycle, in which each task waits for the next: ${cycle.join(' → ')}`;
    yield { path: ['plan', nth, key], message };
    // So that it is told once.
    for (const one of cycle) needs.delete(one);
  }
}
