import { mkdtempSync, rmSync } from 'node:fs';
import { createRequire } from 'node:module';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { jetstreamManager } from '@nats-io/jetstream';
import { connect } from '@nats-io/transport-node';
import { residentBytes } from '../harness/memory.mjs';

// This folder is a package of its own, so the checkout's names are resolved from there.
const checkout = createRequire(join(import.meta.dirname, '../../../package.json'));
const { startNats } = await import(checkout.resolve('#servers'));
const { openChannels } = await import(checkout.resolve('handbrain/channels'));

/** Runs a job on a new NATS with one class of channels. A fault in the background ends the benchmark. */
export async function withBroker({ servers }, settings, job) {
  const dir = mkdtempSync(join(tmpdir(), 'handbrain-bench-'));
  const server = await startNats({ program: servers.nats, dir, detached: true });
  const remove = () => rmSync(dir, { recursive: true, force: true, maxRetries: 3 });
  process.on('exit', remove);
  const login = { servers: `127.0.0.1:${server.port}`, user: 'handbrain', pass: server.password };
  const nats = await connect({ ...login, noAsyncTraces: true });
  const onError = (error) => {
    throw error;
  };
  const channels = await openChannels({ servers: server.url, name: 'bench', onError, ...settings });
  const result = await job({ channels, nats, manager: await jetstreamManager(nats), memory: () => memoryOf(server) });
  await Promise.all([channels.close(), nats.close()]);
  await server.stop('SIGKILL');
  process.off('exit', remove);
  remove();
  return result;
}

const memoryOf = ({ pid }) => ({ now: residentBytes(pid), peak: residentBytes(pid, 'VmHWM') });
