import { jetstream } from '@nats-io/jetstream';
import { print, spread } from '../harness/report.mjs';
import { median } from '../harness/statistics.mjs';
import { withBroker } from './broker.mjs';
import { flood, IN_FLIGHT, keyOf, numbered, until } from './load.mjs';

const KEYS = 1000;
const WARMUP = 20_000;
const MESSAGES = 100_000;

/** Each starts a consumer that calls `handle`, and resolves to a function that sends. */
const contestants = {
  async channels({ channels }, handle) {
    await channels.consume({ group: 'bench' }, ({ data }) => handle(data));
    return (n) => channels.send(keyOf(n % KEYS), numbered(n));
  },

  async raw({ nats, manager }, handle) {
    await manager.streams.add({ name: 'RAW', subjects: ['raw'] });
    await manager.consumers.add('RAW', { durable_name: 'bench', ack_policy: 'explicit' });
    const client = jetstream(nats);
    const callback = (message) => {
      handle(message.json());
      message.ack();
    };
    await (await client.consumers.get('RAW', 'bench')).consume({ max_messages: 1000, callback });
    return (n) => client.publish('raw', JSON.stringify(numbered(n)));
  },
};

/** Messages a second, from the first send until the last is handled. Only one in its key's order counts. */
async function rateOf(contestant, broker) {
  const expected = Array.from({ length: KEYS }, (_, key) => key);
  let handled = 0;
  const send = await contestant(broker, ({ n }) => {
    if (n !== expected[n % KEYS]) throw new Error(`Message ${n} came instead of ${expected[n % KEYS]}`);
    expected[n % KEYS] += KEYS;
    handled += 1;
  });
  const pass = async (count) => {
    const [began, end] = [performance.now(), handled + count];
    await flood(handled, end, send);
    await until('all are handled', () => handled === end);
    return (count * 1000) / (performance.now() - began);
  };
  await pass(WARMUP);
  return pass(MESSAGES);
}

export async function measureThroughput(options) {
  const rates = { channels: [], raw: [] };
  for (let run = 1; run <= options.runs; run++) {
    for (const name of run % 2 ? ['channels', 'raw'] : ['raw', 'channels']) {
      rates[name].push(await withBroker(options, {}, (broker) => rateOf(contestants[name], broker)));
    }
  }
  const { channels, raw } = rates;
  const byRun = channels.map((rate, run) => rate / raw[run]);
  console.log(`\nSend and consume, ${MESSAGES} messages, ${IN_FLIGHT} in flight (medians of ${options.runs} runs)`);
  print(`Channels, ${KEYS} keys in order`, `${median(channels).toFixed(0)} a second (${spread(channels, 0)})`);
  print('Raw JetStream, one subject', `${median(raw).toFixed(0)} a second (${spread(raw, 0)})`);
  print('Ratio', `${(median(channels) / median(raw)).toFixed(2)} (${spread(byRun, 2)}, run by run)`);
}
