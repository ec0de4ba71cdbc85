import { setTimeout as delay } from 'node:timers/promises';
import { percentile } from '../harness/statistics.mjs';

export const IN_FLIGHT = 256;
const PATIENCE = 120_000;
const PROBE_GAP = 2;

const text = 'x'.repeat(180);

/** About 200 bytes of JSON. */
export const numbered = (n) => ({ n, text });

export const keyOf = (n) => `session-${String(n).padStart(8, '0')}`;

/** Calls `send` with each number from `from` and below `to`, in order. */
export async function flood(from, to, send) {
  let next = from;
  const pipe = async () => {
    while (next < to) await send(next++);
  };
  await Promise.all(Array.from({ length: IN_FLIGHT }, pipe));
}

export async function until(what, condition) {
  for (const deadline = performance.now() + PATIENCE; !condition(); await delay(1)) {
    if (performance.now() > deadline) throw new Error(`Gave up waiting until ${what}`);
  }
}

/** Consumes a class, counts its messages, and times those that it sends itself, each to a random key. */
export class Probe {
  handled = 0;
  #latencies = [];
  #sent = 0;

  constructor(channels, keys) {
    this.channels = channels;
    this.keys = keys;
  }

  start() {
    return this.channels.consume({ group: 'bench' }, ({ data }) => {
      if (data.at) this.#latencies.push(performance.now() - data.at);
      else this.handled += 1;
    });
  }

  /** Gives each key that has none a first message, and waits until all are handled. */
  async fill(keys = this.keys) {
    await flood(this.handled, keys, (n) => this.channels.send(keyOf(n), numbered(n)));
    await until('every channel is consumed', () => this.handled === keys);
    this.keys = keys;
  }

  send() {
    const key = keyOf(Math.floor(Math.random() * this.keys));
    void this.channels.send(key, { ...numbered(this.#sent++), at: performance.now() });
  }

  async collect() {
    await until('every probe has arrived', () => this.#latencies.length === this.#sent);
    const latencies = this.#latencies.splice(0);
    this.#sent = 0;
    return { p50: percentile(latencies, 50), p99: percentile(latencies, 99), count: latencies.length };
  }
}

/**
 * Takes the probes in turn until a job ends, so that the machine's drift hits all alike. It does not wait for
 * answers, or a stall would be counted only once.
 */
export async function probeDuring(probes, job) {
  let turn = 0;
  const timer = setInterval(() => probes[turn++ % probes.length].send(), PROBE_GAP);
  await job.finally(() => clearInterval(timer));
  return Promise.all(probes.map((probe) => probe.collect()));
}

export async function probeFor(probes, seconds) {
  await probeDuring(probes, delay(1000));
  return probeDuring(probes, delay(seconds * 1000));
}

export const describe = ({ p50, p99, count }) =>
  `p50 ${p50.toFixed(2)} ms, p99 ${p99.toFixed(2)} ms (${count} messages)`;
