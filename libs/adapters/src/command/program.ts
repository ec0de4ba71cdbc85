import { isUtf8 } from 'node:buffer';
import { addAbortListener, once } from 'node:events';
import type { Readable } from 'node:stream';
import { withoutSecrets } from '#contracts';
import { PermanentError } from '../outside/permanent-error.js';
import { ProcessGroup } from './process-group.js';

const MAX_LINE_LENGTH = 4000;
const TAIL_LINES = 10;
const MAX_TAIL_LENGTH = 2000;

export interface ProgramOptions {
  cwd: string;
  env: NodeJS.ProcessEnv;
  stdin: string;
  maxStdoutBytes: number;
  signal: AbortSignal;
  /** Gets each line of stderr. The program is held back while it is pending. */
  onProgress: (line: string) => Promise<void>;
}

/** Resolves to the program's stdout. However it ends, no process of its group is left. */
export async function runProgram([program, ...args]: [string, ...string[]], options: ProgramOptions): Promise<string> {
  const { cwd, env, signal } = options;
  signal.throwIfAborted();
  let group: ProcessGroup;
  try {
    group = new ProcessGroup(program, args, { cwd, env });
  } catch (error) {
    throw cannotStart(program, cwd, error);
  }
  const onAbort = addAbortListener(signal, () => group.terminate());
  try {
    const { leader } = group;
    await once(leader, 'spawn').catch((error: unknown) => Promise.reject(cannotStart(program, cwd, error)));
    // A program need not read its input.
    leader.stdin.on('error', () => undefined).end(options.stdin);
    const [stdout, tail] = await Promise.all([
      readAll(leader.stdout, options.maxStdoutBytes, program),
      relay(leader.stderr, options),
      once(leader, 'exit'),
    ]);
    signal.throwIfAborted();
    if (leader.exitCode !== 0) {
      const ending = leader.signalCode
        ? `was ended by ${leader.signalCode}`
        : `exited with code ${String(leader.exitCode)}`;
      throw new Error(`${program} ${ending}${tail && `:\n${tail}`}`);
    }
    if (!isUtf8(stdout)) throw new PermanentError(`${program} wrote something other than UTF-8 text to stdout`);
    return new TextDecoder().decode(stdout);
  } finally {
    onAbort[Symbol.dispose]();
    group.kill();
  }
}

function cannotStart(program: string, cwd: string, error: unknown): Error {
  const { code, message } = error as NodeJS.ErrnoException;
  const place = program.includes('/') ? `from ${cwd}` : 'on PATH';
  if (code === 'ENOENT') return new PermanentError(`The program ${program} was not found ${place}`);
  if (code === 'E2BIG') return new PermanentError(`The arguments of ${program} are too long. Use "prompt: stdin".`);
  if (code === 'EACCES') return new PermanentError(`The program ${program} is not executable`);
  return new Error(`The program ${program} could not be started: ${message}`);
}

/** A pipe that its group has closed has ended too. */
async function* chunksOf<T>(pipe: Readable): AsyncGenerator<T> {
  try {
    yield* pipe as AsyncIterable<T>;
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'ERR_STREAM_PREMATURE_CLOSE') throw error;
  }
}

async function readAll(stdout: Readable, limit: number, program: string): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let bytes = 0;
  for await (const chunk of chunksOf<Buffer>(stdout)) {
    bytes += chunk.length;
    if (bytes > limit) throw new PermanentError(`${program} wrote more than the limit of ${limit} bytes to stdout`);
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

/** Passes stderr on as progress, and resolves to its last lines. */
async function relay(stderr: Readable, { signal, onProgress }: ProgramOptions): Promise<string> {
  let tail: string[] = [];
  for await (const line of lines(stderr)) {
    // After a cancel nobody listens, but the program may still write while it cleans up.
    if (line.trim() === '' || signal.aborted) continue;
    tail = [...tail, line].slice(-TAIL_LINES);
    await onProgress(line);
  }
  return tail.join('\n').slice(-MAX_TAIL_LENGTH);
}

const LINE = new RegExp(`([^\\r\\n]{0,${MAX_LINE_LENGTH}})[\\r\\n]|([^\\r\\n]{${MAX_LINE_LENGTH}})`, 'guy');

/** Unlike `readline`, this cuts a line that is too long, so that one without an end cannot fill the memory. */
async function* lines(stream: Readable): AsyncGenerator<string> {
  let rest = '';
  for await (const chunk of chunksOf<string>(stream.setEncoding('utf8'))) {
    // Before it is cut, which might be through a secret.
    rest = withoutSecrets(rest + chunk);
    for (const [whole, line, piece] of rest.matchAll(LINE)) {
      rest = rest.slice(whole.length);
      yield line ?? piece ?? '';
    }
  }
  yield rest;
}
