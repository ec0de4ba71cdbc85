import { print } from '../harness/report.mjs';
import { withBroker } from './broker.mjs';
import { describe, flood, numbered, Probe, probeDuring, probeFor, until } from './load.mjs';

const KEYS = 1000;
const BACKLOG = 50_000;
const HELD = 'held';

/** With one partition, every other key shares its consumer and its window with the suspended one. */
const SETTINGS = { partitions: 1 };

async function compare(idle, loaded, seconds) {
  for (const probe of [idle, loaded]) await probe.start().then(() => probe.fill());
  const group = loaded.channels.group('bench');
  await group.suspend(HELD);
  const filled = flood(0, BACKLOG, (n) => loaded.channels.send(HELD, numbered(n)));
  const [filling] = await probeDuring([loaded], filled);
  const [base, suspended] = await probeFor([idle, loaded], seconds);
  const [{ key, messages }] = (await group.inspect()).backlogs;
  if (key !== HELD || messages !== BACKLOG) throw new Error(`The deepest backlog is ${messages}, of ${key}`);

  const began = performance.now();
  const caughtUp = group.resume(HELD).then(() => until('it has caught up', () => loaded.handled === KEYS + BACKLOG));
  const [resumed] = await probeDuring([loaded], caughtUp);
  const rate = (BACKLOG * 1000) / (performance.now() - began);

  console.log(`\nOther keys' latency, with one key suspended behind ${BACKLOG} messages`);
  print('Idle', describe(base));
  print('Suspended', describe(suspended));
  print('Ratio of p99', (suspended.p99 / base.p99).toFixed(2));
  print('While its backlog is sent', describe(filling));
  print('While it catches up', `${describe(resumed)}, at ${rate.toFixed(0)} a second`);
}

export function measureSuspension(options) {
  return withBroker(options, SETTINGS, (idle) =>
    withBroker(options, SETTINGS, (loaded) =>
      compare(new Probe(idle.channels, KEYS), new Probe(loaded.channels, KEYS), options.seconds),
    ),
  );
}
