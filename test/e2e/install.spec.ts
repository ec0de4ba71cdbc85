import { execFile } from 'node:child_process';
import { cp, mkdir, readFile, rm, symlink } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { promisify } from 'node:util';
import { afterAll, beforeAll, describe, expect, it } from '@jest/globals';
import { findServers, startNats } from '#servers';
import { IS_LONG } from '../support/long.js';
import { CHECKOUT, Project, until } from '../support/up.js';

const INSTALL_TIMEOUT_MS = 600_000;

const typedAgent = (result: string) => `
import { defineAgent } from 'handbrain';
import { z } from 'zod';

export default defineAgent({
  agent_id: 'counter',
  capabilities: [{
    name: 'count',
    input_schema: z.object({ text: z.string() }),
    output_schema: z.number(),
    run: (input) => ({ result: ${result} }),
  }],
});`;

const TYPED_TEST = `
import { createTestMesh } from 'handbrain/testing';
import counter from './right.js';

const { output } = await createTestMesh({ agents: [counter] }).run<number>({ agent: 'counter' });
output?.result.toFixed();`;

const ONLY_NATS = `
export async function resolve(specifier, context, next) {
  if (!/^(\\.|file:|node:|handbrain\\/|@nats-io\\/)/.test(specifier)) throw new Error('It needs ' + specifier);
  return next(specifier, context);
}`;

async function run(cwd: string, command: string, ...args: string[]): Promise<string> {
  // Git's variables, which are set when a hook runs the tests, would point at the checkout.
  const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => !name.startsWith('GIT_')));
  return (await promisify(execFile)(command, args, { cwd, env: { ...env, npm_config_loglevel: 'error' } })).stdout;
}

// Packing builds, so it happens in a copy: other tests are running from the checkout's own `dist`.
let copy: Project;
let project: Project;

beforeAll(async () => {
  copy = await Project.create();
  const local = ['.git', '.nx', '.handbrain', 'node_modules'];
  await cp(CHECKOUT, copy.dir, {
    recursive: true,
    preserveTimestamps: true,
    filter: (path) => !local.includes(basename(path)),
  });
  await symlink(join(CHECKOUT, 'node_modules'), join(copy.dir, 'node_modules'));
  project = await Project.create();
  project.command = ['npx', '--no', '--', 'handbrain'];
});

afterAll(() => Promise.all([copy.remove(), project.remove()]));

const sources = {
  'npm pack': async () => {
    const printed = await run(copy.dir, 'npm', 'pack');
    return join(copy.dir, printed.trim().split('\n').at(-1) ?? '');
  },
  'a git URL': async () => {
    const settings = ['user.name=test', 'user.email=test@example.com', 'commit.gpgsign=false'];
    await run(copy.dir, 'git', 'init');
    await run(copy.dir, 'git', 'add', '.');
    await run(copy.dir, 'git', ...settings.flatMap((setting) => ['-c', setting]), 'commit', '--quiet', '-m', 'Copy');
    return `git+${pathToFileURL(copy.dir).href}`;
  },
};

const tried = Object.entries(sources).filter(([name]) => IS_LONG || name === 'npm pack');

describe.each(tried)('installed from %s', (name, source) => {
  beforeAll(async () => {
    // Only the other packages stay from the install before. npm keeps those that this one needs, and drops the rest.
    for (const path of ['.handbrain', 'package-lock.json', 'node_modules/handbrain', 'node_modules/.bin/handbrain']) {
      await rm(join(project.dir, path), { recursive: true, force: true });
    }
    await project.write('package.json', '{ "type": "module" }');
    await run(project.dir, 'npm', 'install', '--prefer-offline', '--no-audit', '--no-fund', await source());
  }, INSTALL_TIMEOUT_MS);

  afterAll(() => project.killAll());

  it('brings up the chat example and the dashboard, and stops on Ctrl-C', async () => {
    const { client, url, process: up } = await project.up(['node_modules/handbrain/examples/chat/chat.ts']);
    const say = (text: string) =>
      client.submit({ capability: 'chat', session_id: 'talk', input: { text } }, { wait: '60s' });
    await say('My editor is Vim');
    expect((await say('What is my editor?')).output?.result).toBe('Your editor is Vim.');

    const page = await (await fetch(url)).text();
    const assets = [...page.matchAll(/"\.\/(assets\/[^"]+)"/g)].map(([, path = '']) => path);
    expect(assets).toContainEqual(expect.stringMatching(/\.js$/));
    for (const path of assets) expect([path, (await fetch(`${url}/${path}`)).status]).toEqual([path, 200]);

    process.kill(-up.pid, 'SIGINT');
    await up.exited;
    await until('no process is left', async () => (await project.processes()).length === 0);
  });

  // Both hold the same files, so what else they can do is tried once.
  if (name !== 'npm pack') return;

  it('carries the licences of the packages that it bundles', async () => {
    const licences = await readFile(join(project.dir, 'node_modules/handbrain/dist/bundle/LICENSES.txt'), 'utf8');
    for (const name of ['@nestjs/core', 'fastify']) {
      expect(licences).toContain((await readFile(join(CHECKOUT, 'node_modules', name, 'LICENSE'), 'utf8')).trim());
    }
  });

  it('writes first agents and a team', async () => {
    expect(await run(project.dir, 'npx', '--no', '--', 'handbrain', 'init', 'first')).toContain(
      'npx handbrain up first/agents.mjs first/team.yaml',
    );
    expect(await project.lines('first/team.yaml')).toContain('  leader: editor');
  });

  it('runs the demo', async () => {
    const sentence = 'The harbour closes at dusk whenever the northern wind is strong.';
    await mkdir(join(project.dir, 'notes'));
    await project.write('notes/harbour.md', `# Harbour\n\n${sentence}\n`);
    const demo = project.launch(['demo', 'notes']);
    expect({ code: await demo.exited, stderr: demo.stderr }).toMatchObject({ code: 0 });
    expect(await readFile(join(project.dir, 'digest.md'), 'utf8')).toContain(sentence);
    expect(await project.processes()).toEqual([]);
  });

  it("runs the manual's channels example, which loads no package but the NATS client", async () => {
    const { nats } = await findServers();
    await mkdir(join(project.dir, 'broker'));
    const broker = await startNats({ program: nats, dir: join(project.dir, 'broker') });
    try {
      const manual = await readFile(join(CHECKOUT, 'docs/channels.md'), 'utf8');
      const example = /```js\n(.*?)```/s.exec(manual)?.[1] ?? '';
      await project.write('only-nats.js', ONLY_NATS);
      await project.write('orders.js', example.replace('nats://127.0.0.1:4222', broker.url));
      const node = [process.execPath, '--no-warnings', '--loader', './only-nats.js', 'orders.js'];
      const orders = project.launch([], {}, node);
      await until('it has printed', () => orders.stdout || orders.stderr);
      expect([orders.stdout, orders.stderr]).toEqual(["customer 42 { item: 'tea' }\n", '']);
      process.kill(orders.pid, 'SIGINT');
      expect(await orders.exited).toBe(0);
    } finally {
      await broker.stop('SIGKILL');
    }
  });

  it("passes the manual's test of a team", async () => {
    const manual = await readFile(join(CHECKOUT, 'docs/writing-agents.md'), 'utf8');
    await project.write('desk.test.js', /^## Testing.*?```js\n(.*?)```/ms.exec(manual)?.[1] ?? '');
    expect(await run(project.dir, process.execPath, '--test-reporter=tap', 'desk.test.js')).toContain('# pass 1');
  });

  it("types an agent's input and result by its schemas", async () => {
    await project.write('right.ts', typedAgent('input.text.length'));
    await project.write('right-test.ts', TYPED_TEST);
    await project.write('wrong-input.ts', typedAgent('input.txet.length'));
    await project.write('wrong-result.ts', typedAgent('input.text'));
    const tsc = [
      join(CHECKOUT, 'node_modules/@typescript/native/bin/tsc'),
      '--noEmit',
      '--strict',
      '--module',
      'nodenext',
    ];
    const files = ['right.ts', 'right-test.ts', 'wrong-input.ts', 'wrong-result.ts'];
    const report = await run(project.dir, process.execPath, ...tsc, ...files).catch(
      (error: unknown) => (error as { stdout: string }).stdout,
    );
    expect(new Set(report.match(/^\S+(?=\(\d+,\d+\): error)/gm))).toEqual(new Set(files.slice(2)));
    expect(report).toContain("Property 'txet' does not exist");
    expect(report).toContain("Type 'string' is not assignable to type 'number'");
  });
});
