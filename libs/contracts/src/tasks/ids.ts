import { hash, randomUUID } from 'node:crypto';
import { LRUCache } from 'lru-cache';
import { Refusal } from '../common/refusal.js';

// An id names what is above it, so nothing needs a look-up to be routed:
//   root   <session key, 16><10>
//   child  <root>-3
//   run    <task>.r1
//   turn   <run>.t2
const SESSION_KEY_LENGTH = 16;
const ROOT_ID_LENGTH = 26;
const TASK_ID = /^[0-9a-v]{26}(-[1-9]\d{0,8})?$/;

function digest(parts: unknown[], length: number): string {
  const hex = hash('sha256', JSON.stringify(parts)).slice(0, 32);
  return BigInt(`0x${hex}`).toString(32).padStart(length, '0').slice(-length);
}

/** A session's name in subjects and in storage. Users' text never appears in either. */
export function sessionKey(tenant: string, sessionId: string): string {
  return digest([tenant, sessionId], SESSION_KEY_LENGTH);
}

export interface Identity {
  tenant: string;
  user: string;
}

export const ROLES = ['admin', 'user', 'worker', 'viewer'] as const;

/** Who a token stands for. */
export interface Bearer extends Identity {
  role: (typeof ROLES)[number];
}

/** The ids of a new root. They derive from the idempotency key, so a repeated request meets the task it made. */
export function rootIds(
  { tenant, user }: Identity,
  sessionIdAsSent: string | undefined,
  idempotencyKey: string = randomUUID(),
): { session_id: string; task_id: string } {
  const seed = digest([tenant, user, sessionIdAsSent ?? null, idempotencyKey], 24);
  const session_id = sessionIdAsSent ?? `s-${seed}`;
  return { session_id, task_id: sessionKey(tenant, session_id) + seed.slice(SESSION_KEY_LENGTH - ROOT_ID_LENGTH) };
}

export function noSuchTask(taskId: string): Refusal {
  return new Refusal('not_found', `There is no task ${JSON.stringify(taskId)}`);
}

export function isTaskId(text: string): boolean {
  return TASK_ID.test(text);
}

export function rootOf(taskId: string): string {
  return taskId.slice(0, ROOT_ID_LENGTH);
}

/** A task's place in its tree, in order of creation. The root's is 0. */
export function ordinalOf(taskId: string): number {
  return Number(taskId.slice(ROOT_ID_LENGTH + 1));
}

export function sessionKeyOf(taskId: string): string {
  return taskId.slice(0, SESSION_KEY_LENGTH);
}

/** The task that a run, turn or question belongs to. */
export function taskOf(id: string): string {
  return id.split('.', 1)[0] ?? id;
}

/** For a line in the log. */
export function idsOfTurn(turnId: string): { task_id: string; run_id: string } {
  return { task_id: taskOf(turnId), run_id: turnId.split('.', 2).join('.') };
}

/** Takes a session key, or any id that starts with one. */
export function partitionOf(id: string, partitions: number): number {
  return parseInt(id.slice(0, 6), 32) % partitions;
}

/** Each turn asks, and the answer takes a hash. */
const queues = new LRUCache<string, string>({ max: 10_000 });

/** Names the work queue that all workers of one agent version and environment share. */
export function queueOf(tenant: string, agentId: string, version: string, environment: string): string {
  const key = `${tenant}\n${agentId}\n${version}\n${environment}`;
  let queue = queues.get(key);
  if (queue === undefined) queues.set(key, (queue = digest([tenant, agentId, version, environment], 16)));
  return queue;
}
