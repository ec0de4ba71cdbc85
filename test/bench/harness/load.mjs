import { randomUUID } from 'node:crypto';
import { setTimeout as delay } from 'node:timers/promises';
import { Pool } from 'undici';
import { meterCpu } from './cpu.mjs';

const INPUT_BYTES = 200;
const ANSWER_MS = 35_000;

/** Different for each task, so that another task's result cannot pass for its own. */
const newInput = () => ({ text: randomUUID().padEnd(INPUT_BYTES - '{"text":""}'.length, '.') });

async function call(pool, { request, result }) {
  const input = newInput();
  const { statusCode, body } = await pool.request({ method: 'POST', ...request(input) });
  const text = await body.text();
  if (statusCode >= 300 || result(JSON.parse(text))?.text !== input.text) {
    throw new Error(`A task did not return its input: HTTP ${statusCode} ${text}`);
  }
}

/**
 * Keeps `inFlight` callers busy, each on its own connection and waiting for one result before it asks for the next.
 * Counts the tasks that end in the `seconds` after the warm-up. One wrong answer, at any time, fails the run.
 */
export async function drive(system, operation, { inFlight, warmup, seconds, signal }) {
  const pool = new Pool(system.url, { connections: inFlight, headersTimeout: ANSWER_MS, bodyTimeout: ANSWER_MS });
  const over = new AbortController();
  const running = AbortSignal.any([signal, over.signal]);
  let latencies = [];

  async function caller() {
    while (!running.aborted) {
      const sent = performance.now();
      await call(pool, operation);
      latencies.push(performance.now() - sent);
    }
  }

  async function measure() {
    await delay(warmup * 1000, undefined, { signal: running });
    latencies = [];
    const cpuPer = meterCpu({ ...system.pids, load: process.pid });
    const began = performance.now();
    await delay(seconds * 1000, undefined, { signal: running });
    over.abort();
    const tasks = latencies.length;
    if (tasks === 0) throw new Error(`No task ended in ${seconds} s`);
    return { rate: (tasks * 1000) / (performance.now() - began), latencies: [...latencies], cpu: cpuPer(tasks) };
  }

  try {
    const [measured] = await Promise.all([measure(), ...Array.from({ length: inFlight }, caller)]);
    return measured;
  } finally {
    over.abort();
    await pool.destroy();
  }
}
