import { assertPersonMay, denialOf, OTHERS, personDenial, USER } from '#contracts';
import type { Bearer, CallOf, TaskRecord } from '#contracts';
import { noteAgentAct, notePersonAct } from '../acts.js';
import type { Draft } from '../draft.js';
import type { Answer } from '../turns/journal.js';
import { openQuestion } from '../people/questions.js';
import { hasLiveRun } from '../tasks/tasks.js';
import { holderOf } from './terms.js';

/** Answers at once if the run has the permission. Otherwise a person is asked. */
export function authorize(d: Draft, task: TaskRecord, call: CallOf<'authorize'>, key: string): Answer | undefined {
  if (task.questions?.some((other) => other.key === key)) return undefined;
  const { permission, reason, to, expires_in } = call;
  const { terms, granted, agent = '' } = holderOf(d, task);
  const denial = denialOf(terms, permission, granted);
  // A retry asks again, as its policy may be another.
  if (!denial) return { value: true, redo: true };
  noteAgentAct(d, task, { action: 'permission.request', permission }, denial.explicit ? denial : undefined);
  if (denial.explicit) throw denial;
  const asked = `May "${agent}" have the permission ${JSON.stringify(permission)} for this task?`;
  const question = reason === undefined ? asked : `${asked} Its reason: ${reason}`;
  openQuestion(d, task, { question, schema: { type: 'boolean' }, permission, to, expires_in }, key);
  return undefined;
}

/** Who is asked, unless someone is named: the owner or, if they lack it, the first in the policy who holds it. */
export function grantorOf(d: Draft, permission: string): string | undefined {
  const { policy } = d.directory;
  const named = [
    ...(policy?.policy.people ?? []).map(({ name }) => name),
    ...(policy?.policy.resources ?? []).flatMap(({ allow = [] }) =>
      allow.filter((one) => one.startsWith(USER)).map((one) => one.slice(USER.length)),
    ),
  ];
  return [d.head.owner, ...named].find((user) => !user.endsWith(OTHERS) && !personDenial(policy, user, permission));
}

/** Only someone who holds a permission can grant it, administrators included. */
export function settleRequest(d: Draft, task: TaskRecord, permission: string, by: Bearer, grant: boolean): Answer {
  if (grant) assertPersonMay(d.directory.policy, by.user, permission);
  notePersonAct(d, by, { action: grant ? 'permission.grant' : 'permission.refuse', target: task.task_id, permission });
  if (!grant) {
    const message = `${JSON.stringify(by.user)} refused the permission ${JSON.stringify(permission)}`;
    return { error: { name: 'Refusal', code: 'permission_refused', message, retryable: false }, redo: true };
  }
  const run = task.runs.length + Number(!hasLiveRun(task));
  task.grants = [...(task.grants ?? []), { permission, run }];
  return { value: true };
}

/** A grant is for the work that was asked about. A new round is other work, and asks again. */
export function endGrants(task: TaskRecord): void {
  task.grants &&= task.grants.map((grant) => ({ last_run: task.runs.length, ...grant }));
}
