import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterEach, beforeEach, describe, expect, jest, test } from '@jest/globals';
import type { Context } from '#sdk';
import { loadAgents } from './index.js';

let folder: string;
beforeEach(async () => {
  folder = await mkdtemp(join(tmpdir(), 'handbrain-load-'));
});
afterEach(async () => {
  jest.restoreAllMocks();
  await rm(folder, { recursive: true });
});

async function load(name: string, text: string) {
  await writeFile(join(folder, name), text);
  return loadAgents(join(folder, name));
}

describe('an agent module', () => {
  const capabilities = `capabilities: [{ name: 'c', run() {} }]`;

  test('may export an array, and a numeric version becomes text', async () => {
    const text = `export default [{ agent_id: 'a', version: 2, ${capabilities} }, { agent_id: '编辑', ${capabilities} }]`;
    expect(await load('two.mjs', text)).toMatchObject([{ agent_id: 'a', version: '2' }, { agent_id: '编辑' }]);
  });

  test('keeps its own capability objects, with schemas that are functions', async () => {
    const [agent] = await load(
      'own.mjs',
      `const schema = Object.assign(() => {}, { '~standard': { version: 1 } });
       const capability = { name: 'c', input_schema: schema, run() { return { result: this === capability && this.input_schema === schema }; } };
       export default { agent_id: 'a', capabilities: [capability] };`,
    );
    expect(await agent?.capabilities[0]?.run(null, {} as Context)).toEqual({ result: true });
  });

  test('in TypeScript imports handbrain where it is not installed', async () => {
    const text = `import { defineAgent } from 'handbrain';
      const id: string = 'typed';
      export default defineAgent({ agent_id: id, ${capabilities} });`;
    expect(await load('typed.ts', text)).toMatchObject([{ agent_id: 'typed' }]);
  });

  test('gets one warning for each key that has no effect', async () => {
    const warn = jest.spyOn(process, 'emitWarning').mockReturnValue();
    await load(
      'extra.mjs',
      `export default { agent_id: 'a', verison: 2, capabilities: [{ name: 'c', evalute() {}, run() {} }] }`,
    );
    expect(warn.mock.calls.map(([message]) => message).sort()).toEqual([
      expect.stringContaining('extra.mjs: capabilities[0].evalute is not a known field'),
      expect.stringContaining('extra.mjs: verison is not a known field'),
    ]);
  });

  test.each([
    ['export const agent = {}', 'the default export must be an agent'],
    ['export default []', 'the default export is an empty array'],
    [`export default { ${capabilities} }`, 'agent_id: is missing'],
    [`export default [{ agent_id: 'a b', ${capabilities} }]`, '[0].agent_id: must be 1 to 64 letters'],
    [`export default { agent_id: 'a', capabilities: [] }`, 'capabilities: must list at least one'],
    [`export default { agent_id: 'a', capabilities: [{ name: 'c' }] }`, 'capabilities[0].run: must be a function'],
    [
      `export default { agent_id: 'a', capabilities: [{ name: 'c', run() {} }, { name: 'c', run() {} }] }`,
      'capabilities[1].name: "c" is declared twice',
    ],
    [`throw new Error('no key')`, 'no key'],
  ])('is refused: %s', async (text, cause) => {
    await expect(load('bad.mjs', text)).rejects.toThrow(`bad.mjs: ${cause}`);
  });
});

describe('an adapter file', () => {
  const head = 'agent_id: notes\ncapabilities: [{ name: tag, input_schema: { text: string } }]\n';
  const declared = { agent_id: 'notes', capabilities: [{ name: 'tag', input_schema: { text: 'string' } }] };

  test('may have a BOM and CRLF, and keeps its version as written', async () => {
    const text = `\ufeff${head}version: 1.10\ncommand: [sleep, 1]\n`.replaceAll('\n', '\r\n');
    expect(await load('notes.yaml', text)).toMatchObject([{ ...declared, version: '1.10' }]);
  });

  test('may be JSON', async () => {
    expect(await load('notes.json', JSON.stringify({ ...declared, command: ['cat'] }, null, '\t'))).toMatchObject([
      declared,
    ]);
  });

  test.each([
    ['comand: [cat]', 'it must have exactly one of command'],
    ['command: python3 notes.py', 'command: must list a program and its arguments'],
    ['command: []', 'command'],
    ['command: [cat]\nstdin: xml', 'stdin: Invalid option'],
    ['command: [cat]\nenv: [KEY=1]', 'env[0]: must be the name of an environment variable'],
    ['command: [cat]\nenv: [HANDBRAIN_TOKEN]', 'env[0]: HANDBRAIN_ variables hold credentials'],
    ['command: [cat]\nagent_id: again', 'Map keys must be unique at line 4'],
  ])('is refused: %j', async (text, cause) => {
    await expect(load('bad.yaml', head + text)).rejects.toThrow(`bad.yaml: ${cause}`);
  });
});

test('a missing file, or one of another kind, is named', async () => {
  await expect(loadAgents(join(folder, 'gone.ts'))).rejects.toThrow('gone.ts: there is no such file');
  await expect(load('agent.py', '')).rejects.toThrow('agent.py: expected an agent module');
});
