import { Refusal } from '#contracts';
import type { Entry, Grant, Message, TaskRecord, Trail } from '#contracts';
import type { Step } from './auditor.spec.support.js';
import { dependenciesOf } from './invariants.spec.support.js';

type Sign = (step: Step) => boolean;

const changed =
  (test: (before: TaskRecord | undefined, after: TaskRecord, step: Step) => boolean | undefined): Sign =>
  (step) =>
    step.decision.tasks.some(({ before, after }) => test(before, after, step));

const moved = (from: string, to: string): Sign =>
  changed((before, after) => before?.state === from && after.state === to);

const gotReason = (code: string): Sign =>
  changed((before, after) => before?.reason?.code !== code && after.reason?.code === code);

const made =
  (type: string): Sign =>
  ({ command, decision }) =>
    command.type === type && decision.events.length > 0;

const refused =
  (type: string, code: string): Sign =>
  ({ command, decision: { reply } }) =>
    command.type === type && reply instanceof Refusal && reply.code === code;

const callRefused =
  (words: string): Sign =>
  ({ decision }) =>
    [...decision.tree.values()].some((record) => (record as Entry).error?.message.includes(words));

const said = (decision: string, state?: string): Sign =>
  changed(
    (was, is) =>
      is.negotiations?.slice(was?.negotiations?.length).some((one) => one.decision === decision) &&
      is.state === (state ?? is.state),
  );

const reviewed =
  (by: string, decision?: string): Sign =>
  (step) =>
    [...step.decision.tree].some(([field, trail]) => {
      const last = field.startsWith('trail') ? (trail as Partial<Trail>).reviews?.at(-1) : undefined;
      return last?.by === by && last.decision === (decision ?? last.decision) && step.command.type === 'end';
    });

/** The situations that the scenarios must reach, or the invariants would hold for want of a test. */
export const SITUATIONS: Record<string, Sign> = {
  'a second root in the session': ({ command, decision }) =>
    command.type === 'create' && (decision.events[0]?.seq ?? 0) > 1,
  'a grandchild is accepted': changed(
    (was, is) => was?.state === 'submitted' && is.state === 'accepted' && is.link?.parent_id.includes('-'),
  ),
  'a dependency is delegated after its dependent': changed(
    (was, is, { tree }) => !was && dependenciesOf(is, tree).some((other) => !other || other.event > is.event),
  ),
  'a dependent starts': changed((was, is) => was?.reason?.code === 'depends_on' && is.state === 'queued'),
  'a dependent is held back by nothing but a review': changed((_, is, { tree }) => {
    const missing = dependenciesOf(is, tree).filter((other) => other?.state !== 'accepted');
    return is.state === 'waiting' && missing.length > 0 && missing.every((other) => other?.state === 'submitted');
  }),
  'a dependency fails': gotReason('dependency_failed'),
  'a circle of dependencies is refused': callRefused('would wait for itself'),
  'a child is rejected': gotReason('unknown_capability'),
  'an offer is accepted': said('accept', 'running'),
  'a refused task goes to the next agent': said('decline', 'queued'),
  'nobody takes a task': said('decline', 'rejected'),
  'a rejected task is offered again': moved('rejected', 'queued'),
  'a worker is lost before it answers an offer': (step) => step.command.type === 'expire' && said('timeout')(step),
  'a person is asked for input': said('needs_input', 'input_required'),
  'a parent supplies input': changed(
    (was, is) => was?.reason?.code === 'needs_input' && is.link?.supplies && !!is.turn,
  ),
  'both parts of a split task are accepted': changed(
    (was, is) => is.split && was?.state === 'submitted' && is.state === 'accepted',
  ),
  'a split task is reworked': changed((was, is) => is.split && was && is.round > was.round),
  'a part waits for input from the parent of the whole': changed(
    (was, is) =>
      was?.state !== 'waiting' && is.state === 'waiting' && is.reason?.code === 'needs_input' && !!is.link?.splitters,
  ),
  'a part fails': gotReason('part_ended'),
  'a split task that had ended goes on': changed(
    (was, is) => is.split && !!was && ['failed', 'canceled'].includes(was.state) && is.state === 'waiting',
  ),
  'a run moves to another version': made('reassign'),
  'a child is reworked': moved('submitted', 'queued'),
  'an accepted child is reworked': moved('accepted', 'queued'),
  'a result goes stale': changed((was, is) => !was?.stale && is.stale && !!is.link),
  'a completed root goes stale': changed((was, is) => was?.state === 'completed' && is.stale),
  'a run starts over': changed((was, is) => was?.round !== is.round && is.journal.started_over),
  'a rework is not made twice': changed(
    (was, is) => was?.round === is.round && (is.link?.made?.length ?? 0) < (was.link?.made?.length ?? 0),
  ),
  'an open child is reused': changed(
    (was, is) => was && was.link?.round !== is.link?.round && is.state !== 'accepted' && is.link?.digest !== '',
  ),
  'the criteria send a result back': reviewed('criteria', 'rework'),
  'a root is sent back by its criteria': (step) =>
    !step.command.task_id.includes('-') && step.command.type === 'end' && reviewed('criteria', 'rework')(step),
  'an agent accepts': reviewed('r2', 'accept'),
  'an agent sends back': reviewed('r2', 'rework'),
  'a majority decides': reviewed('majority'),
  'the integrator decides': reviewed('a'),
  'a tie goes to a person': changed((was, is) => !was?.review && is.review?.message.includes('disagree')),
  'a failed review goes to a person': changed((was, is) => !was?.review && is.review?.message.includes('no verdict')),
  'a review expires': (step) => step.command.type === 'tick' && changed((was, is) => was?.review && !is.review)(step),
  'a question expires': (step) =>
    step.command.type === 'tick' && step.decision.events.some(({ type }) => type === 'question.answered'),
  'a topology refuses a call': callRefused('peer team'),
  'a task is handed over': (step) =>
    'worker' in step.command && changed((was, is) => !was?.assignee && !!is.assignee)(step),
  'a task is reassigned': (step) => step.command.type === 'reassign' && changed((_, is) => !!is.assignee)(step),
  'a child is retried by hand': (step) => made('retry')(step) && step.command.task_id.includes('-'),
  'a member receives a message': ({ decision }) =>
    [...decision.tree.values()].some(
      (one) =>
        (one as Partial<Entry>).key?.startsWith('receive') && !!((one as Entry).value as Message | null)?.task_id,
    ),
  'an inner team delivers': changed(
    (was, is) => is.team?.task_id === is.task_id && was?.state !== 'accepted' && is.state === 'accepted',
  ),
  'a plan completes': changed((was, is) => is.planned && was?.state !== 'completed' && is.state === 'completed'),
  'a plan is reworked': changed((was, is) => is.planned && was && is.round > was.round),
  'a plan fails': gotReason('plan_failed'),
  "an inner team's limit halts the root": changed((was, is) => !was?.halt && is.halt && is.halt.account !== is.task_id),
  'a halted root is resumed': made('resume'),
  'a resume leaves no room': ({ command, decision: { reply } }) =>
    command.type === 'resume' && reply instanceof Refusal && reply.message.includes('To resume'),
  ...Object.fromEntries(
    [
      'budget',
      'deadline',
      'max_cost',
      'max_delegation_depth',
      'max_tasks',
      'max_runs',
      'max_rework',
      'max_stalled_turns',
    ].map((code) => [`${code} halts a root`, changed((was, is) => !was?.halt && is.halt?.reason.code === code)]),
  ),
  'an accepted child is reused in a new round': changed((was, is) => was && was.link?.round !== is.link?.round),
  'an unreviewed child is canceled': gotReason('unreviewed'),
  'a failed child is done again': changed((was, is) => was?.state === 'failed' && is.state === 'queued' && !!is.link),
  'a child that ended with its parent goes on': moved('canceled', 'queued'),
  'a result that awaited review is restored': moved('canceled', 'submitted'),
  'retries are used up': gotReason('max_retries'),
  'a failure is not retryable': gotReason('not_retryable'),
  'a person cancels a child': (step) => made('cancel')(step) && step.command.task_id.includes('-'),
  'an ending reaches a grandchild': changed(
    (was, is, { decision }) =>
      was?.state !== 'canceled' &&
      decision.tasks.some(({ after }) => after.task_id === is.link?.parent_id && after.reason?.code === 'parent_ended'),
  ),
  'an open question is dropped': changed((was, is) => !!was?.questions?.length && is.state === 'canceled'),
  'a person answers': made('answer'),
  'a person asks for rework': made('rework'),
  'a person retries': made('retry'),
  'a person signs off': made('accept'),
  'an answer misses its schema': refused('answer', 'invalid_answer'),
  'a sleep ends': (step) => step.command.type === 'tick' && moved('waiting', 'queued')(step),
  'a claim expires': made('expire'),
  'a claim is refused': refused('claim', 'stale_claim'),
  'a cached run goes on': ({ command, decision: { reply } }) =>
    command.type === 'claim' && !(reply instanceof Refusal) && !(reply as Grant).assignment,
  'a replaced worker is ignored': ({ decision }) => decision.reply instanceof Refusal && decision.tasks.length > 0,
  'a turn is released': (step) =>
    made('end')(step) && 'ending' in step.command && step.command.ending.as === 'released',
  'a turn moves to another queue': changed(
    (was, is) => is.turn && was?.turn?.turn_id === is.turn.turn_id && was.turn.queue !== is.turn.queue,
  ),
  'a suspension crosses an answer': (step) =>
    'ending' in step.command && step.command.ending.as === 'suspended' && moved('running', 'queued')(step),
};
