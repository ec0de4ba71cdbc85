import { spawn } from 'node:child_process';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';

const START_MS = 60_000;
const STOP_MS = 30_000;
const POLL_MS = 10;
const OUTPUT_KEPT = 2000;

// A setting left in the caller's shell must not change what is measured.
const cleanEnv = Object.fromEntries(
  Object.entries(process.env).filter(([name]) => !/^(HANDBRAIN_|OTEL_|RESTATE_|RUST_LOG$)/.test(name)),
);

/** The processes of one run. `signal` aborts when the benchmark is interrupted or one of them ends. */
class Programs {
  #started = [];
  #clients = [];
  #ended = new AbortController();
  #dir;

  constructor(dir, interrupted) {
    this.#dir = dir;
    this.signal = AbortSignal.any([interrupted, this.#ended.signal]);
  }

  /** Resolves to the process id once `ready(output)` holds. It may throw until then. */
  async start(name, [command, ...args], { env, ready }) {
    this.signal.throwIfAborted();
    // Detached, so that Ctrl-C reaches only the benchmark, which stops them in order.
    const child = spawn(command, args, { cwd: this.#dir, env: { ...cleanEnv, ...env }, detached: true });
    const program = { name, child, output: '', closed: new Promise((resolve) => child.once('close', resolve)) };
    this.#started.push(program);
    for (const stream of [child.stdout, child.stderr]) {
      stream.setEncoding('utf8').on('data', (text) => (program.output = (program.output + text).slice(-OUTPUT_KEPT)));
    }
    child.on('error', (error) => this.#ended.abort(error));
    child.on('exit', (code, signal) =>
      this.#ended.abort(new Error(`${name} ended (${signal ?? `exit code ${code}`})`)),
    );
    await this.until(`${name} is ready`, () => ready(program.output));
    return child.pid;
  }

  async until(what, condition) {
    const deadline = Date.now() + START_MS;
    let problem = '';
    while (Date.now() < deadline) {
      try {
        if (await condition()) return;
      } catch (error) {
        problem = `: ${error.message}`;
      }
      await delay(POLL_MS, undefined, { signal: this.signal });
    }
    throw new Error(`Gave up waiting until ${what}${problem}`);
  }

  lastOutput() {
    return this.#started.map(({ name, output }) => output && `\n\nLast output of ${name}:\n${output.trim()}`).join('');
  }

  /** For a client, which is to leave before its server does. */
  beforeStop(close) {
    this.#clients.push(close);
  }

  async stop() {
    await Promise.allSettled(this.#clients.map((close) => close()));
    for (const { child, closed } of this.#started.toReversed()) {
      child.kill('SIGTERM');
      const timer = setTimeout(() => child.kill('SIGKILL'), STOP_MS);
      await closed;
      clearTimeout(timer);
    }
  }
}

/** Runs a job in a new folder. Whatever it has started is stopped afterwards, and a failure shows their last output. */
export async function withPrograms(name, interrupted, job) {
  const dir = await mkdtemp(join(tmpdir(), 'handbrain-bench-'));
  const programs = new Programs(dir, interrupted);
  try {
    return await job(programs, dir);
  } catch (cause) {
    throw new Error(`${name}: ${(programs.signal.reason ?? cause).message}${programs.lastOutput()}`, { cause });
  } finally {
    await programs.stop();
    await rm(dir, { recursive: true, force: true });
  }
}
