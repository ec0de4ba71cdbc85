import {
  estimateTokens,
  isRefusal,
  objectionTo,
  ordinalOf,
  Refusal,
  spilledIn,
  takesNewRuns,
  withSupplied,
} from '#contracts';
import type { Demand, Denial, NegotiationRecord, Objection, Route, TaskRecord, Terms } from '#contracts';
import { checkerFor } from '#contracts/schemas';
import type { Draft } from '../draft.js';
import { denialsToCall } from '../permissions/calling.js';
import { interestedIn } from '../review/reviewers.js';
import { candidatesFor, type Candidate, type Wish } from './candidates.js';
import { queueFor, routeTo, wishesFor } from './routing.js';

/** A worker may be lost through no fault of the offer. But the offer may also be what kills it. */
const MAX_WORKERS_LOST = 3;

const OWN_WORK: Judgement = { objection: { code: 'reviewer', reason: 'It would review its own work' } };

/** As much of a task as matching needs. It may not exist yet. */
export type Prospect = Pick<
  TaskRecord,
  'task_id' | 'event' | 'link' | 'team' | 'assignee' | 'route' | 'turn' | 'negotiations' | 'negotiated'
>;

export interface Match {
  route?: Route;
  /** The agents that were passed over, where that left nobody for a capability. */
  unfit: NegotiationRecord[];
  /** Why those among them were, that the caller may not call. */
  denials: Denial[];
}

interface Judgement {
  objection?: Objection;
  denial?: Denial;
  /** Only the agent's worker can tell whether the input meets its schema. */
  doubt?: true;
}

/** Stands in for chance, which the rules do not have. */
export function scatter(taskId: string): number {
  return parseInt(taskId.slice(20, 26), 32) + ordinalOf(taskId);
}

export const negotiationsInForce = ({ negotiations = [], negotiated = 0 }: Prospect): NegotiationRecord[] =>
  negotiations.slice(negotiated);

/** Finds who is offered the task next: an agent that fits and has not refused, or else one for its fallback. */
export function match(d: Draft, task: Prospect, terms: Terms): Match | Refusal {
  const stages: [Wish, Candidate[]][] = [];
  let unknown: Refusal | undefined;
  for (const wish of wishesFor(d, task, terms)) {
    const candidates = candidatesFor(d.directory, wish);
    if (candidates instanceof Refusal) unknown ??= candidates;
    else stages.push([wish, candidates]);
  }
  // For a new task, an unknown name is a mistake. Later it is only one that has been forgotten.
  if (unknown && (task.event === 0 || stages.length === 0)) return unknown;

  const demand = demandOf(terms);
  const interested = interestedIn(d, task, terms);
  const denialOf = denialsToCall(d, task, terms);
  const judgementOf = (candidate: Candidate): Judgement => {
    const { agent_id } = candidate.entry;
    const denial = denialOf(agent_id);
    if (denial) return { denial, objection: { code: 'not_permitted', reason: denial.message, term: denial.term } };
    return interested.includes(agent_id) ? OWN_WORK : judge(candidate, terms, demand);
  };
  const unfit: NegotiationRecord[] = [];
  const denials: Denial[] = [];
  for (const [wish, candidates] of stages) {
    const judged = candidates
      .filter((candidate) => !isBarred(task, wish, candidate))
      .map((candidate) => ({ ...candidate, ...judgementOf(candidate) }));
    const fit = judged.filter(({ objection }) => !objection);
    const chosen = fit.length > 1 ? best(d, task, wish, fit) : fit[0];
    if (chosen) {
      const evaluates = chosen.capability.evaluates ?? chosen.doubt;
      return { route: { ...routeTo(chosen, wish), evaluates }, unfit, denials };
    }
    for (const { entry, capability, objection, denial } of judged) {
      if (denial) denials.push(denial);
      const who = { agent_id: entry.agent_id, agent_version: entry.version, capability: capability.name };
      unfit.push({ ...who, decision: 'unfit', ...objection, at: d.world.now });
    }
  }
  return { unfit, denials };
}

function demandOf({ language, input, input_tokens, supplied }: Terms): Demand {
  let tokens: number | undefined;
  const count = (): number =>
    input_tokens === undefined
      ? estimateTokens(withSupplied(input, supplied))
      : input_tokens + estimateTokens(supplied);
  return { language, tokens: () => (tokens ??= count()) };
}

const saidBy = (task: Prospect, { entry, capability }: Candidate): NegotiationRecord[] =>
  negotiationsInForce(task).filter((said) => said.agent_id === entry.agent_id && said.capability === capability.name);

const wasLost = ({ code }: NegotiationRecord): boolean => code === 'worker_lost';

function isBarred(task: Prospect, wish: Wish, candidate: Candidate): boolean {
  // An agent that left this part to others gets it only by name.
  if (wish.agent === undefined && task.link?.splitters?.includes(candidate.entry.agent_id)) return true;
  // Fitness is judged afresh, as the input or the agent's version may have changed.
  const refusals = saidBy(task, candidate).filter((said) => isRefusal(said) && said.decision !== 'unfit');
  return !refusals.every(wasLost) || refusals.length >= MAX_WORKERS_LOST;
}

function judge({ capability }: Candidate, terms: Terms, demand: Demand): Judgement {
  const { availability = 'online', input_schema, checks_input } = capability;
  if (availability !== 'online') {
    return { objection: { code: 'availability', reason: `It declares its availability as ${availability}` } };
  }
  const objection = objectionTo(capability, demand);
  if (!input_schema || objection?.code === 'supported_languages') return { objection };
  if (spilledIn(terms, 'input').length > 0) return { objection, doubt: true };
  const fault = checkerFor(input_schema)(withSupplied(terms.input, terms.supplied) ?? null, 'input');
  if (fault === undefined) return { objection };
  if (checks_input) return { objection, doubt: true };
  return { objection: { code: 'input_schema', reason: `The input does not meet its schema: ${fault}` } };
}

/** One that can start at once comes first, then one that has been given what it asked for, and then low load. */
function best<C extends Candidate & { doubt?: true }>(d: Draft, task: Prospect, wish: Wish, fit: C[]): C | undefined {
  const criteria: ((candidate: C) => number)[] = [
    ({ entry }) => Number(!takesNewRuns(entry) || entry.environment !== wish.environment),
    (candidate) => saidBy(task, candidate).filter(wasLost).length,
    (candidate) => Number(saidBy(task, candidate).at(-1)?.decision !== 'needs_input'),
    ({ doubt }) => Number(doubt === true),
    // Load alone moves no turn, or they would wander between queues.
    ({ entry }) => Number(!task.turn || task.route?.agent_id !== entry.agent_id),
    (candidate) => loadOf(d, candidate, wish),
  ];
  const left = criteria.reduce((candidates, cost) => {
    const costs = candidates.map(cost);
    const least = Math.min(...costs);
    return candidates.filter((_, i) => costs[i] === least);
  }, fit);
  left.sort((a, b) => (a.entry.agent_id < b.entry.agent_id ? -1 : 1));
  return left[scatter(task.task_id) % left.length];
}

/** What the workers last told covers every runtime. This one's own turns are fresher, and include the backlog. */
function loadOf(d: Draft, candidate: Candidate, wish: Wish): number {
  const { load, slots } = candidate.entry;
  const turns = d.turnsIn(queueFor(d, routeTo(candidate, wish)));
  return Math.max(load, candidate.capability.current_load ?? 0, turns / Math.max(1, slots));
}
