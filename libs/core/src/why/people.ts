import { commandsFor, inboxItems, USER, type InboxItem, type InboxKind } from '#contracts';
import type { Draft } from '../draft.js';
import { reassigning, type Found, type Task } from './found.js';

const WORDING: Record<InboxKind, (item: InboxItem) => string> = {
  question: ({ message }) => `It waits for an answer: ${message}`,
  approval: ({ message }) => `It waits for an approval: ${message}`,
  permission: ({ message }) => `It waits for a permission: ${message}`,
  review: ({ message }) => message,
  halt: ({ message }) => `The tree is halted: ${message}`,
  sign_off: ({ message }) => message,
  failure: ({ message }) => `It ended without a result: ${message}`,
};

/** What it has in the inbox. */
export function fromPeople(d: Draft, task: Task): Found[] {
  return inboxItems(d.tree, task).map((item) => ({
    code: item.kind,
    message: WORDING[item.kind](item),
    on: USER + item.to,
    since: item.created_at,
    until: item.expires_at,
    commands: [...commandsFor(item, d.world.now), ...(item.kind === 'failure' ? reassigning(d, task) : [])],
  }));
}
