import { hash } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import { FORMAT, noSuchTask, partitionOf, PUSH_DUE, Refusal, rootOf } from '#contracts';
import type { In, PushConfig, TaskRef, Webhook } from '#contracts';
import { Mesh } from '#service';
import { partitionPrefix } from '../keys.js';
import { Store, type Script } from '../store.js';
import { Trees } from '../trees.js';
import { PUSH_FUNCTIONS } from './places.js';

/** In one tree, as each commit of it marks them all. */
const [MAX_OF_USER, MAX_OF_ALL] = [10, 100];

const START = `local prefix, root = KEYS[1], ARGV[1] ${PUSH_FUNCTIONS}`;

// Only a tree that exists gets one, or nothing would remove it. A repeated request keeps the progress.
const PUT = `${START}
  local user, name, webhook = ARGV[2], ARGV[3], ARGV[4]
  if redis.call('EXISTS', prefix .. 'tree:' .. root) == 0 then return 'gone' end
  if redis.call('HGET', prefix .. 'push:' .. name, 'webhook') == webhook then return 'stored' end
  local all, own = 0, 0
  for _, other in ipairs(pushes_of(root)) do
    if other ~= name then all, own = all + 1, own + (string.find(other, user, 1, true) and 1 or 0) end
  end
  if own >= ${MAX_OF_USER} or all >= ${MAX_OF_ALL} then return 'full' end
  drop_push(root, name)
  redis.call('SADD', prefix .. 'pushes:' .. root, name)
  redis.call('HSET', prefix .. 'push:' .. name, 'webhook', webhook)
  redis.call('ZADD', prefix .. 'pushes-due', clock(), name)
  return 'stored'`;

const LIST = `${START}
  local webhooks = {}
  for _, name in ipairs(pushes_of(root)) do
    if string.find(name, ARGV[2], 1, true) == 1 then
      webhooks[#webhooks + 1] = redis.call('HGET', prefix .. 'push:' .. name, 'webhook')
    end
  end
  return webhooks`;

const digest = (text: string): string => hash('sha256', JSON.stringify(text)).slice(0, 24);

// A config's name is `task_id user id`, the last two as digests.
const userIn = ({ by }: TaskRef): string => ` ${digest(by.user)} `;
const nameOf = (ref: TaskRef, id: string): string => ref.task_id + userIn(ref) + digest(id);

/** Each user's webhooks on a task. */
@Injectable()
export class PushConfigs {
  private readonly putScript: Script<'stored' | 'gone' | 'full'>;
  private readonly listScript: Script<string[]>;
  private readonly removeScript: Script<number>;

  constructor(
    private readonly store: Store,
    private readonly trees: Trees,
    private readonly mesh: Mesh,
  ) {
    this.putScript = store.script('putPush', 1, PUT);
    this.listScript = store.script('listPushes', 1, LIST);
    this.removeScript = store.script('removePush', 1, `${START} return drop_push(root, ARGV[2])`);
  }

  async put(webhook: Webhook): Promise<void> {
    const record = JSON.stringify({ format: FORMAT, ...webhook });
    const outcome = await this.run(
      this.putScript,
      webhook,
      userIn(webhook),
      nameOf(webhook, webhook.config.id),
      record,
    );
    if (outcome === 'gone') throw noSuchTask(webhook.task_id);
    if (outcome === 'full') {
      const limit = `A task's tree takes ${MAX_OF_USER} push configs of one user, and ${MAX_OF_ALL} in all`;
      throw new Refusal('too_large', `${limit}. Delete one first.`);
    }
    this.mesh.broadcast(PUSH_DUE, 0);
  }

  async list(ref: TaskRef): Promise<PushConfig[]> {
    const records = await this.run(this.listScript, ref, ref.task_id + userIn(ref));
    // A viewer's token may bear the name of a user, whose credentials are not for it.
    if (ref.by.role === 'viewer') return [];
    return records.map((json) => (JSON.parse(json) as Webhook).config).sort((a, b) => (a.id < b.id ? -1 : 1));
  }

  async remove({ id, ...ref }: In<'removePush'>): Promise<boolean> {
    return (await this.run(this.removeScript, ref, nameOf(ref, id))) === 1;
  }

  private async run<T>(script: Script<T>, ref: TaskRef, ...rest: string[]): Promise<T> {
    if (!(await this.trees.isVisible(ref))) throw noSuchTask(ref.task_id);
    return script(partitionPrefix(partitionOf(ref.task_id, this.store.partitions)), rootOf(ref.task_id), ...rest);
  }
}
