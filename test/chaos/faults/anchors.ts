import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { until } from '../../support/up.js';
import type { Crowd } from '../clients/crowd.js';
import { endless, solo, type Order } from '../clients/scenarios.js';
import type { Stage } from '../stage/stage.js';

/** Of each sort. Both together leave a worker some slots, even if it gets them all. */
const MOST = 24;

/**
 * Gives a fault something to hit: each worker is held in a step of two runs, whose clients follow their streams.
 * The function that it gives lets them go on, and cancels one of each two. That resolves when all have ended.
 */
export async function anchor(stage: Stage, crowd: Crowd, label: string): Promise<() => Promise<unknown>> {
  const clients: Promise<unknown>[] = [];
  const gates: string[] = [];
  let cancel: (value?: unknown) => void;
  const due = new Promise((resolve) => (cancel = resolve));

  async function hold(sort: string, orderAt: (gate: string) => Order): Promise<void> {
    const gate = join(stage.project.dir, 'gates', `${label}-${sort}`);
    gates.push(gate);
    let sent = 0;
    const began = Date.now();
    await until('the anchors hold', () => {
      const idle = stage.services.worker.filter(({ pid }) => !existsSync(`${gate}.${pid}`));
      if (idle.length > 0 && sent < MOST) clients.push(crowd.follow(orderAt(gate), `${label}-${sort}-${++sent}`, sent));
      // The broker need not deal evenly, so a worker may get none of them.
      return idle.length === 0 || (sent === MOST && Date.now() - began > 2 * stage.lease);
    });
  }

  const release = () => {
    for (const gate of gates) writeFileSync(gate, '');
    cancel();
    return Promise.all(clients);
  };
  await Promise.all([
    hold('lasting', (gate) => solo({ n: 1, steps: 3, millis: 100, emits: true, gate })),
    hold('canceled', (gate) => endless(due, gate)),
  ]).catch((error: unknown) => {
    void release();
    throw error;
  });
  return release;
}
