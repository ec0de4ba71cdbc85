import { mkdir, mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { afterEach, beforeEach, describe, expect, test } from '@jest/globals';
import type { Agent, TeamFile } from 'handbrain';
import { createTestMesh } from 'handbrain/testing';
import { parse } from 'yaml';
import agents from './agents.js';

const teamIn = async (name: string) => parse(await readFile(new URL(name, import.meta.url), 'utf8')) as TeamFile;
const teams = [await teamIn('team.yaml'), await teamIn('links.yaml')];

let folder: string;

async function put(files: Record<string, string>) {
  for (const [path, text] of Object.entries(files)) {
    await mkdir(dirname(join(folder, path)), { recursive: true });
    await writeFile(join(folder, path), text);
  }
}

beforeEach(async () => {
  folder = await mkdtemp(join(tmpdir(), 'audit-'));
  await put({
    'README.md': '[a](docs/my%20guide.md#set-up-1) [b](docs/gone.md) [c](https://example.com) `[d](code.md)`',
    'docs/my guide.md': '# Set `up`\n\n# Set up\n\n[a](../README.md#nowhere) [b](#set-up) [c](/docs)',
    'package.json': '{ "dependencies": { "here": "1", "absent": "1" } }',
    'node_modules/here/package.json': '{ "license": "MIT" }',
    'node_modules/here/README.md': '[not ours](gone.md)',
  });
});
afterEach(() => rm(folder, { recursive: true }));

const NO_FILE = { file: 'README.md', target: 'docs/gone.md', fault: 'no such file' };
const NO_HEADING = { file: 'docs/my guide.md', target: '../README.md#nowhere', fault: 'no such heading' };

describe('the audit team', () => {
  test.each([false, true])('reports links and licences, with replay: %s', async (replay) => {
    const mesh = createTestMesh({ agents, teams, replay });
    const root = await mesh.run({ team: 'audit', input: { folder } });
    expect(root.state).toBe('completed');
    expect(root.output).toMatchObject({
      result: {
        links: { checked: 5, broken: [NO_FILE, NO_HEADING] },
        licences: { MIT: ['here'], unknown: ['absent'] },
      },
      open_questions: [expect.stringContaining('absent')],
    });
    expect(await mesh.child(root.task_id, 'links')).toMatchObject({ team: 'links', runs: [] });
  });

  test('checks again when a link is mended before the review', async () => {
    const mendsFirst = (agent: Agent): Agent => ({
      ...agent,
      capabilities: agent.capabilities.map((capability) => ({
        ...capability,
        run: async (input, ctx) => {
          await ctx.step('mend', () => put({ 'docs/gone.md': 'Back' }));
          return capability.run(input, ctx);
        },
      })),
    });
    const mesh = createTestMesh({
      agents: agents.map((agent) => (agent.agent_id === 'link-reviewer' ? mendsFirst(agent) : agent)),
      teams,
    });
    const root = await mesh.run({ team: 'audit', input: { folder } });
    expect(root.output?.result).toMatchObject({ links: { broken: [NO_HEADING] } });
    expect((await mesh.child(root.task_id, 'links', 'check')).reviews).toMatchObject([
      { by: 'link-reviewer', decision: 'rework', reason: 'Only 1 of the 2 links in the report are broken' },
      { by: 'link-reviewer', decision: 'accept' },
    ]);
  });

  test('takes more links than fit a handoff', async () => {
    await put({ 'index.md': Array.from({ length: 700 }, (_, i) => `[${i}](lost/page-${i}.md)`).join('\n') });
    const root = await createTestMesh({ agents, teams }).run({ team: 'audit', input: { folder } });
    expect(root.output?.result).toHaveProperty('links.broken.length', 702);
  });

  test('fails at once without its folder, or with a package.json that is no JSON', async () => {
    const mesh = createTestMesh({ agents, teams });
    const failure = async (folder: string) => (await mesh.run({ team: 'audit', input: { folder } })).reason?.message;
    expect(await failure(join(folder, 'none'))).toContain('none is not a folder');
    await put({ 'package.json': '{' });
    expect(await failure(folder)).toContain('package.json: ');
  });
});
