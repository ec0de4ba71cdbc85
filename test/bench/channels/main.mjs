// Measures the channels library, which needs only NATS. Started by bench.mjs, with --expose-gc.
import { execFileSync } from 'node:child_process';
import { printMachine } from '../harness/report.mjs';
import { measureScale } from './scale.mjs';
import { measureSuspension } from './suspension.mjs';
import { measureThroughput } from './throughput.mjs';

const options = JSON.parse(process.argv[2]);
// Brokers and their folders go when this process exits, but not when a signal ends it.
for (const name of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(name, () => process.exit(1));

console.log(`\nChannels, on ${execFileSync(options.servers.nats, ['--version'], { encoding: 'utf8' }).trim()}`);
printMachine();
for (const measure of [measureThroughput, measureSuspension, measureScale]) await measure(options);
