import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterEach, beforeEach, describe, expect, jest, test } from '@jest/globals';
import type { Context } from '#sdk';
import { loadAgents } from '../index.js';

let folder: string;
beforeEach(async () => {
  folder = await mkdtemp(join(tmpdir(), 'handbrain-load-'));
});
afterEach(async () => {
  jest.restoreAllMocks();
  await rm(folder, { recursive: true });
});

async function load(name: string, text: string | Buffer) {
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

  test('may end its lines in CR, and have numbers where text belongs', async () => {
    const text =
      'agent_id: 007\rcapabilities: [{ name: 404, input_schema: { properties: { name: { const: 1 } } } }]\rhttp:\r  url: http://a\r  headers: { X-Version: 2 }';
    expect(await load('notes.yaml', text)).toMatchObject([
      { agent_id: '007', capabilities: [{ name: '404', input_schema: { properties: { name: { const: 1 } } } }] },
    ]);
  });

  test('must be UTF-8, and hold something', async () => {
    await expect(load('bad.yaml', Buffer.from(`${head}command: [café]`, 'latin1'))).rejects.toThrow('it is not UTF-8');
    await expect(load('bad.yaml', '# Soon')).rejects.toThrow('it is empty');
  });

  test('may be JSON', async () => {
    expect(await load('notes.json', JSON.stringify({ ...declared, command: ['cat'] }, null, '\t'))).toMatchObject([
      declared,
    ]);
  });

  test.each([
    [
      'comand: [cat]',
      'it must have exactly one of a2a, command, http, model, and has "agent_id", "capabilities", "comand"',
    ],
    [
      'command: [cat]\nhttp: http://a',
      'it must have exactly one of a2a, command, http, model, and has "command", "http"',
    ],
    ['command: python3 notes.py', 'line 3: command: must list a program and its arguments'],
    ['command: []', 'line 3: command'],
    ['command: [cat]\nstdin: xml', 'line 4: stdin: Invalid option'],
    ['command: [cat]\nstdin: text\nprompt: stdin', 'line 5: prompt: cannot be given together with stdin'],
    ['command: [cat]\nenv: [KEY=1]', 'line 4: env[0]: must be the name of an environment variable'],
    ['command: [cat]\nenv: [HANDBRAIN_TOKEN]', 'line 4: env[0]: HANDBRAIN_ variables hold credentials'],
    ['command: [cat]\nenv: [NO_SUCH_KEY]', 'line 4: env[0]: the environment variable NO_SUCH_KEY is not set'],
    ['command: [cat]\nagent_id: again', 'line 4: "agent_id" is given twice'],
    [
      'command: [cat]\ntimeout: 30',
      'line 4: timeout: "30" is not a duration such as 500ms, 30s, 2h or 3d, as it has no unit',
    ],
    ['command: [cat]\ntimeout: 30d', 'line 4: timeout: must be from 1ms to 24d'],
    ['command: [cat]\nmax_concurrency:', 'line 4: max_concurrency: is empty'],
    ['command: [cat]\nmax_concurrency: 1.000', 'line 4: 1.000 may mean 1 or 1000'],
    ['command: [cat]\ntools: {}', 'line 4: tools: is not a known field'],
    ['command: [cat]\n---\nteam: {}', 'line 5: a second document needs a file of its own'],
    ['http: localhost:80', 'line 3: http.url: must be an http:// or https:// URL'],
    ['http: http://ann:word@a', 'line 3: http.url: may not hold a login'],
    ['http: { url: http://a, method: GET, body: input }', 'line 3: http.body: a GET has none'],
    [
      'a2a: { url: http://a, headers: { a: Bearer ${KEY} } }',
      'line 3: between brackets, a value with ${NAME} needs quotes',
    ],
    ['a2a:\n  url: http://a\n  headers:\n    a: ${HANDBRAIN_TOKEN}', 'line 6: a2a.headers.a: HANDBRAIN_ variables'],
  ])('is refused: %j', async (text, cause) => {
    await expect(load('bad.yaml', head + text)).rejects.toThrow(`bad.yaml: ${cause}`);
  });
});

test('a missing file, or one of another kind, is named', async () => {
  await expect(loadAgents(join(folder, 'gone.ts'))).rejects.toThrow('gone.ts: there is no such file');
  await expect(load('agent.py', '')).rejects.toThrow('agent.py: expected an agent module');
});
