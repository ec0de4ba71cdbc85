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
  let cancel: (value?: unknown) => void;
  const due = new Promise((resolve) => (cancel = resolve));

  async function hold(sort: string, orderAt: (gate: string) => Order): Promise<string> {
    const gate = join(stage.project.dir, 'gates', `${label}-${sort}`);
    let sent = 0;
    await until('every worker takes work', () => {
      const idle = stage.services.worker.filter(({ pid }) => !existsSync(`${gate}.${pid}`));
      if (idle.length > 0 && sent < MOST) clients.push(crowd.follow(orderAt(gate), `${label}-${sort}-${++sent}`, sent));
      return idle.length === 0;
    });
    return gate;
  }

  const gates = await Promise.all([
    hold('lasting', (gate) => solo({ n: 1, steps: 3, millis: 100, emits: true, gate })),
    hold('canceled', (gate) => endless(due, gate)),
  ]);
  return () => {
    for (const gate of gates) writeFileSync(gate, '');
    cancel();
    return Promise.all(clients);
  };
}
