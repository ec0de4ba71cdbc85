import { setTimeout as delay } from 'node:timers/promises';
import { print } from '../harness/report.mjs';
import { withBroker } from './broker.mjs';
import { describe, Probe, probeFor } from './load.mjs';

const FEW = 1000;
const REST_SECONDS = 15;

async function census({ manager, memory }) {
  const { streams, consumers } = await manager.getAccountInfo();
  const { state } = await manager.streams.info('CHANNELS_bench');
  globalThis.gc();
  const { heapUsed, external } = process.memoryUsage();
  return { channels: state.num_subjects, streams, consumers, broker: memory(), heap: heapUsed + external };
}

async function compare(small, large, { keys, seconds }) {
  const [few, many] = [new Probe(small.channels, FEW), new Probe(large.channels, FEW)];
  await few.start();
  const consumer = await many.start();
  for (const probe of [few, many]) await probe.fill();
  const before = await census(large);
  const began = performance.now();
  await many.fill(FEW + keys);
  const filledIn = (performance.now() - began) / 1000;
  const filled = await census(large);
  await delay(REST_SECONDS * 1000);
  const rested = await census(large);
  const [base, latency] = await probeFor([few, many], seconds);

  await consumer.stop();
  const stopped = performance.now();
  await many.start();
  const restartedIn = performance.now() - stopped;

  const each = (bytes) => `${(bytes / (filled.channels - before.channels)).toFixed(1)} B`;
  console.log(`\n${keys} more live channels, filled and consumed in ${filledIn.toFixed(0)} s`);
  for (const { channels, streams, consumers } of [before, rested]) {
    print(`With ${channels} channels`, `${streams} streams, ${consumers} consumers`);
  }
  print('Broker per channel, once filled', each(filled.broker.now - before.broker.now));
  print(`  ${REST_SECONDS} s later`, each(rested.broker.now - before.broker.now));
  print('  at its peak', each(rested.broker.peak - before.broker.now));
  print('Node heap per idle channel', each(rested.heap - before.heap));
  print(`Latency at ${before.channels}`, describe(base));
  print(`Latency at ${rested.channels}`, describe(latency));
  print('Ratio', `p50 ${(latency.p50 / base.p50).toFixed(2)}, p99 ${(latency.p99 / base.p99).toFixed(2)}`);
  print('A new consumer starts in', `${restartedIn.toFixed(0)} ms`);
}

export function measureScale(options) {
  return withBroker(options, {}, (small) => withBroker(options, {}, (large) => compare(small, large, options)));
}
