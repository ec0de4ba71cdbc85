import { must, parseDuration, Refusal, rootOf, teamOf, treeField } from '#contracts';
import type { Addressed, AskOptions, Bearer, InboxKind, TaskRecord } from '#contracts';
import type { Draft } from '../draft.js';

type Rule = Pick<AskOptions, 'to' | 'expires_in' | 'default'>;

/** Who gets an item, and until when. The item's own word comes first, then its team's, and then its root's. */
export function address(
  d: Draft,
  task: Readonly<TaskRecord>,
  kind: InboxKind,
  own: Rule = {},
  otherwise = d.head.owner,
): Addressed {
  const { now, sign_off_after } = d.world;
  const rules: (Rule | undefined)[] = [own, teamOf(d.tree, task)?.inbox?.[kind], d.head.team?.inbox?.[kind]];
  // The owner writes the root's rules, and must not settle by a quick expiry what is for someone else.
  if ((rules.find((rule) => rule?.to !== undefined)?.to ?? d.head.owner) === d.head.owner)
    rules.push(must(d.tree, treeField.spec(rootOf(task.task_id))).inbox?.[kind]);
  const first = <K extends keyof Rule>(key: K): Rule[K] | undefined =>
    rules.find((rule) => rule?.[key] !== undefined)?.[key];
  const expires_in = first('expires_in');
  const millis =
    expires_in === undefined ? (kind === 'sign_off' ? sign_off_after : undefined) : parseDuration(expires_in);
  const to = first('to') ?? otherwise;
  involve(d, rootOf(task.task_id), to);
  return millis === undefined ? { to, at: now } : { to, at: now, due: now + millis, default: first('default') };
}

/** Whoever is asked for something takes part in the tree from then on, and so can see it. */
function involve(d: Draft, rootId: string, user: string): void {
  const { people = [] } = d.read(rootId);
  if (user === d.head.owner || people.includes(user)) return;
  d.edit(rootId).people = [...people, user];
}

export function assertAddressee({ user, role }: Bearer, item: Addressed | undefined, what: string): void {
  if (!item || role === 'admin' || user === item.to) return;
  throw new Refusal('forbidden', `${what} is for ${JSON.stringify(item.to)} or an administrator to settle`);
}
