import { randomBytes } from 'node:crypto';
import { setTimeout as delay } from 'node:timers/promises';
import { Pool } from 'undici';
import { meterCpu } from './cpu.mjs';

const INPUT_BYTES = 200;
export const ANSWER_MS = 35_000;

/** Different for each task, so that another task's result cannot pass for its own, and nothing gains by compression. */
const newInput = () => ({
  text: randomBytes(INPUT_BYTES)
    .toString('base64url')
    .slice(0, INPUT_BYTES - '{"text":""}'.length),
});

/** Gives a function that posts JSON and reads the answer. Each request that is under way has its own connection. */
export function poster(programs, url, headers) {
  const pool = new Pool(url, { headersTimeout: ANSWER_MS, bodyTimeout: ANSWER_MS });
  programs.beforeStop(() => pool.destroy());
  return async (path, value) => {
    const { statusCode, body } = await pool.request({ method: 'POST', path, headers, body: JSON.stringify(value) });
    if (statusCode >= 300) throw new Error(`POST ${path}: HTTP ${statusCode} ${await body.text()}`);
    return body.json();
  };
}

/** An operation takes an input and resolves to the result, which must be the same. */
export async function check(operation) {
  const input = newInput();
  const result = await operation(input);
  if (result?.text !== input.text) throw new Error(`A task did not return its input, but ${JSON.stringify(result)}`);
}

/**
 * Keeps `inFlight` callers busy, each waiting for one result before it asks for the next.
 * Counts the tasks that end in the `seconds` after the warm-up. One wrong answer, at any time, fails the run.
 */
export async function drive(operation, { pids, inFlight, warmup, seconds, signal }) {
  const over = new AbortController();
  const running = AbortSignal.any([signal, over.signal]);
  let latencies = [];

  async function caller() {
    while (!running.aborted) {
      const sent = performance.now();
      await check(operation);
      latencies.push(performance.now() - sent);
    }
  }

  async function measure() {
    await delay(warmup * 1000, undefined, { signal: running });
    latencies = [];
    const cpuPer = meterCpu({ ...pids, load: process.pid });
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
  }
}
