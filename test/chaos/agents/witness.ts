import { randomBytes } from 'node:crypto';
import { existsSync, openSync, writeFileSync, writeSync } from 'node:fs';
import { setTimeout as delay } from 'node:timers/promises';
import { MAX_VALUE_BYTES } from '#contracts';
import type { Context } from '#sdk';
import { lineOf, type Noted, type Result } from '../history.js';

// Stands for an outside system that agents call. A line is written before anything else happens, and outlasts a kill.
const log = openSync('agents.jsonl', 'a');

const noted = ({ task, run }: Context): Noted => ({
  task_id: task.task_id,
  run: run.number,
  pid: process.pid,
  at: Date.now(),
});

/** Reviewers give the next round's number as their reason. */
export const roundOf = (ctx: Context): number => Number(ctx.feedback ?? 0);

export interface Effort {
  millis?: number;
  /** What the step really costs. It reserves one more. */
  cost?: number;
  throws?: boolean;
  spills?: boolean;
  /** A file to wait for. The worker leaves word beside it that it does. */
  gate?: string;
}

async function pass(gate: string): Promise<void> {
  if (!existsSync(gate)) writeFileSync(`${gate}.${process.pid}`, '');
  while (!existsSync(gate)) await delay(50);
}

/** Gives the id of the execution that was stored. The step is deaf to `ctx.signal`, so a replaced run goes on. */
export async function step(ctx: Context, name: string, effort: Effort = {}): Promise<string> {
  const { millis = 0, cost = 0, throws = false, spills = false, gate } = effort;
  const stored = await ctx.step(
    name,
    async ({ idempotency_key: key, settle }) => {
      const began = noted(ctx);
      const id = randomBytes(8).toString('hex');
      writeSync(log, lineOf('executions', { ...began, id, round: roundOf(ctx), step: name, key, cost, throws }));
      if (gate) await pass(gate);
      if (millis > 0) await delay(millis);
      if (cost > 0) settle(cost);
      if (throws) throw new Error('It was told to fail');
      return { id, ended: Date.now(), padding: spills ? id.repeat(MAX_VALUE_BYTES / id.length) : undefined };
    },
    cost > 0 ? { cost: cost + 1 } : {},
  );
  writeSync(log, lineOf('receipts', { id: stored.id }));
  return stored.id;
}

export const resultOf = (ctx: Context, value: number, steps: string[]): Result => ({
  value,
  run: ctx.run.number,
  steps,
});

/** An agent with one capability. */
export const agent = (agent_id: string, run: (input: never, ctx: Context) => unknown, name = agent_id) => ({
  agent_id,
  capabilities: [
    {
      name,
      async run(input: never, ctx: Context) {
        writeSync(log, lineOf('entries', noted(ctx)));
        return { result: await run(input, ctx) };
      },
    },
  ],
});
