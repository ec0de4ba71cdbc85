import { randomUUID } from 'node:crypto';
import { Injectable, type OnApplicationBootstrap, type BeforeApplicationShutdown } from '@nestjs/common';
import { binField, chunks, jsonBytes, parseDuration, STATS_STEPS, type StepTally, type Tally } from '#contracts';
import type { Measurement } from '#core';
import { every, MAX_REQUEST_TEXT, Mesh, serially } from '#service';
import { Dispatch } from '../dispatch/dispatch.js';

const FLUSH_EVERY = 2000;
const STEP = parseDuration(STATS_STEPS['15m']);

/** Adds up what is measured, and hands it to state now and then, so that no task's commit pays for the charts. */
@Injectable()
export class History implements OnApplicationBootstrap, BeforeApplicationShutdown {
  private readonly writer = randomUUID();
  private number = 1;
  private open = new Map<string, StepTally>();
  /** Whether state took a request that failed is unknown, so it goes again as it is. */
  private unsent: StepTally[][] = [];

  constructor(
    private readonly mesh: Mesh,
    private readonly dispatch: Dispatch,
  ) {}

  onApplicationBootstrap(): void {
    every(FLUSH_EVERY, this.mesh.signal, this.flush, this.mesh.complain);
  }

  async beforeApplicationShutdown(): Promise<void> {
    await this.flush().catch(this.mesh.complain);
  }

  add(measurements: Measurement[]): void {
    const [first] = measurements;
    if (!first) return;
    const { sums } = this.stepOf(first.tenant);
    for (const measurement of measurements) tally(sums, measurement);
  }

  private stepOf(tenant: string): StepTally {
    const at = Math.floor(Date.now() / STEP) * STEP;
    const key = `${at} ${tenant}`;
    let step = this.open.get(key);
    if (!step) this.open.set(key, (step = { tenant, at, sums: {}, backlogs: {} }));
    return step;
  }

  private readonly flush = serially(async (): Promise<void> => {
    await this.send();
    for (const [partition, tenants] of this.dispatch.dispatcher.unclaimed)
      for (const [tenant, count] of tenants) this.stepOf(tenant).backlogs[partition] = count;
    this.unsent = [...chunks([...this.open.values()], jsonBytes, MAX_REQUEST_TEXT)];
    this.open = new Map();
    await this.send();
  });

  private async send(): Promise<void> {
    for (const steps of [...this.unsent]) {
      await this.mesh.bus.state('recordStats', { writer: this.writer, number: this.number, steps });
      this.number += 1;
      this.unsent.shift();
    }
  }
}

function tally(sums: Tally, one: Measurement): void {
  const add = (field: string, by = 1): void => void (sums[field] = (sums[field] ?? 0) + by);
  if (one.kind === 'created' && one.root) add('tasks:created');
  else if (one.kind === 'halt') add('tasks:halted');
  else if (one.kind === 'cost') add('cost', one.amount);
  else if (one.kind === 'claimed') add(binField('queue_ms', one.millis));
  else if (one.kind === 'run') {
    add(`runs:${one.outcome}`);
    add(binField('run_ms', one.millis));
  } else if (one.kind === 'ended' && one.root) {
    add(`tasks:${one.outcome}`);
    if (one.outcome === 'completed') add(binField('latency_ms', one.millis));
  }
}
