import { Injectable } from '@nestjs/common';
import { isoTime, isSettled, parseDuration, treeField } from '#contracts';
import type { Debit, Overdraft, Quota, QuotaUsage } from '#contracts';
import { Mesh } from '#service';
import { Store, type Script } from '../store.js';
import { keys } from './keys.js';
import { CLOSE, OPEN, SPEND } from './quota-scripts.js';

/** A debit comes again only until its commit. One that comes later than this counts twice, which is the safe side. */
const REMEMBERED = 600_000;
const SWEPT_AT_ONCE = 1000;
const SWEEP_EVERY = 1000;

type Refused = [quota: number, limit: 'rate' | 'active_tasks' | 'cost', amount: string];

const keyOf = (tenant: string, { user }: Quota, ...what: unknown[]): string =>
  keys.ledger(tenant, user ?? null, ...what);

function periodOf(tenant: string, quota: Quota, at: number): { key: string; end: number } {
  const millis = parseDuration(quota.cost?.per ?? '');
  const end = (Math.floor(at / millis) + 1) * millis;
  return { key: keyOf(tenant, quota, 'cost', millis, end), end };
}

function overdraftOf({ tenant, quotas, at }: Debit, [nth, which, amount]: Refused): Overdraft {
  const quota = quotas[nth] ?? {};
  const { user, rate, active_tasks = 0, cost } = quota;
  const whose = `the quota of the ${user === undefined ? `tenant "${tenant}"` : `user ${JSON.stringify(user)}`}`;
  const figure = Number(amount);
  if (which === 'active_tasks') {
    const message = `${figure} tasks are open, and ${whose} has active_tasks at ${active_tasks}`;
    return { message, limit: active_tasks, actual: figure + 1 };
  }
  const { limit = 0, per = '' } = (which === 'rate' ? rate : cost) ?? {};
  if (which === 'rate') {
    const message = `The rate in ${whose} is ${limit} tasks in ${per}. There is room again in ${Math.ceil(figure / 1000)} s`;
    return { message, limit, actual: limit + 1, wait: figure };
  }
  const ends = isoTime(periodOf(tenant, quota, at).end);
  const message = `A step brings the cost to ${figure}, and ${whose} is ${limit} in ${per}. The period ends at ${ends}`;
  return { message, limit, actual: figure };
}

/** What is used of each quota. A tenant's keys share one cluster slot, so a debit is entered whole or not at all. */
@Injectable()
export class QuotaLedger {
  private readonly scripts: Record<'open' | 'close' | 'spend', Script<Refused | null>>;

  constructor(
    private readonly store: Store,
    private readonly mesh: Mesh,
  ) {
    this.scripts = {
      open: store.script('openRoot', undefined, OPEN),
      close: store.script('closeRoot', undefined, CLOSE),
      spend: store.script('spendCost', undefined, SPEND),
    };
  }

  async enter(debit: Debit): Promise<Overdraft | null> {
    let refused = await this.attempt(debit);
    const full = refused?.[1] === 'active_tasks' && debit.quotas[refused[0]];
    if (full && (await this.sweep(debit.tenant, full))) refused = await this.attempt(debit);
    return refused && overdraftOf(debit, refused);
  }

  async usage(tenant: string, quota: Quota): Promise<QuotaUsage> {
    const { redis } = this.store;
    const period = quota.cost && periodOf(tenant, quota, Date.now());
    const counts = quota.active_tasks !== undefined;
    if (counts) await this.sweep(tenant, quota);
    const used = {
      active_tasks: counts ? await redis.zcard(keyOf(tenant, quota, 'open')) : undefined,
      cost: period && Number(await redis.get(period.key)),
    };
    return { ...quota, used, resets_at: period && isoTime(period.end) };
  }

  private attempt(debit: Debit): Promise<Refused | null> {
    const { tenant, quotas, at } = debit;
    const mark = keys.ledger(tenant, debit.id);
    const run = (
      name: keyof typeof this.scripts,
      names: string[],
      ...rest: (string | number)[]
    ): Promise<Refused | null> => this.scripts[name](names.length, ...names, ...rest);
    if (debit.kind === 'close')
      return run(
        'close',
        quotas.map((quota) => keyOf(tenant, quota, 'open')),
        debit.root_id,
        at,
      );
    if (debit.kind === 'open') {
      const names = quotas.flatMap((quota) => [keyOf(tenant, quota, 'rate'), keyOf(tenant, quota, 'open')]);
      const limits = quotas.flatMap(({ rate, active_tasks = '' }) => [
        rate?.limit ?? '',
        rate ? parseDuration(rate.per) : '',
        active_tasks,
      ]);
      return run('open', [mark, ...names], REMEMBERED, debit.root_id, at, ...limits);
    }
    const periods = quotas.map((quota) => periodOf(tenant, quota, at));
    const limits = periods.flatMap(({ end }, nth) => [quotas[nth]?.cost?.limit ?? 0, end]);
    return run('spend', [mark, ...periods.map(({ key }) => key)], REMEMBERED, debit.amount, debit.kind, ...limits);
  }

  /**
   * A runtime may die between the ledger and its commit, either way round. So places are checked against their
   * trees, and one whose commit may still come is left for a lease. It answers whether any may have been freed.
   */
  private async sweep(tenant: string, quota: Quota): Promise<boolean> {
    const { store } = this;
    const key = keyOf(tenant, quota, 'open');
    if (!(await store.redis.set(keyOf(tenant, quota, 'swept'), 1, 'PX', SWEEP_EVERY, 'NX'))) return false;
    const before = Date.now() - this.mesh.lease;
    const freed = await Promise.all(
      (await store.redis.zrandmember(key, SWEPT_AT_ONCE)).map(async (rootId) => {
        const root = (await store.read('tree', rootId, [treeField.task(rootId)])).get(treeField.task(rootId));
        if (root && !isSettled(root.state)) return false;
        await this.scripts.close(1, key, rootId, Math.max(before, root?.since ?? 0));
        return true;
      }),
    );
    return freed.includes(true);
  }
}
