import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { createClient, type Client } from '#sdk';
import { runsOf } from '../support/api.js';
import { ModelServer } from '../support/model-server.js';
import { CHECKOUT, Project, until } from '../support/up.js';

const FOLDER = "ada's desk";
const EVERYTHING = join(CHECKOUT, 'node_modules/@modelcontextprotocol/server-everything/dist/index.js');

const adapterFile = (url: string) => `
agent_id: helper
capabilities: [{ name: help }]
instructions: Use your tools.
model:
  provider: anthropic
  name: tiny
  base_url: ${url}
  api_key: \${MODEL_KEY}
  price: { input: 1000, output: 2000 }
tools:
  everything:
    command: ${JSON.stringify([process.execPath, EVERYTHING, 'stdio'])}
`;

let project: Project;
let server: ModelServer;
let client: Client;
let printed: string[];

async function ended(args: string[], command?: string[]) {
  const launched = project.launch(args, {}, command);
  return { code: await launched.exited, stdout: launched.stdout, stderr: launched.stderr };
}

// The mesh is the one that `init` says how to start, with a model beside its agents.
beforeAll(async () => {
  project = await Project.create();
  server = await new ModelServer(() => ({})).start();
  printed = (await ended(['init', FOLDER])).stdout.match(/(?<=^ {2}).*/gm) ?? [];
  const file = await project.write('helper.yaml', adapterFile(server.url));
  const env = { MODEL_KEY: 'the-key-of-the-tests', HANDBRAIN_LEASE: '4s' };
  await project.launch([`${printed[0] ?? ''} "$0" --port 0`, file], env, ['sh', '-c']).ready();
  client = createClient(await project.connection());
});

afterAll(async () => {
  server.close();
  await project.remove();
});

describe('init', () => {
  test('prints commands that work when they are pasted', async () => {
    const [one, team] = await Promise.all(printed.slice(1).map((line) => ended([line], ['sh', '-c'])));
    expect(one).toMatchObject({ code: 0, stdout: 'The harbour is open again\n' });
    expect(JSON.parse(team?.stdout ?? '')).toEqual([
      'The harbour is open again',
      'Bees return to the old orchard after a',
    ]);
  });

  test('writes nothing if one of its files exists', async () => {
    await project.write('team.yaml', 'mine');
    expect(await ended(['init'])).toMatchObject({ code: 1, stderr: expect.stringContaining('team.yaml exists') });
    expect([await project.lines('team.yaml'), await project.lines('agents.mjs')]).toEqual([['mine'], []]);
  });

  test('has an example in its help', async () => {
    expect((await ended(['init', '--help'])).stdout).toContain('Example:\n  handbrain init ');
  });
});

describe('a model', () => {
  test('uses the tools that its run may, and hears of their errors', async () => {
    server.answer = ({ round }) =>
      round > 0
        ? { text: 'It is 5' }
        : {
            calls: [
              ['everything__get-sum', { a: 2, b: 3 }],
              ['everything__get-sum', { a: 'two' }],
              ['everything__get-tiny-image', {}],
              ['everything__echo', { message: 'Not allowed' }],
            ],
          };
    const permissions = ['tool:everything:get-sum', 'tool:everything:get-tiny-image'];
    const output: string[] = [];
    const task = await client.run(
      { capability: 'help', input: 'Add 2 and 3', permissions },
      { onEvent: (event) => void output.push(event.type === 'output' ? event.text : '') },
    );
    expect(task).toMatchObject({ state: 'completed', output: { result: 'It is 5' } });
    expect(output.join('')).toBe('It is 5');
    const { tools, last } = server.asked.at(-1) ?? {};
    expect(tools).toEqual(['everything__get-sum', 'everything__get-tiny-image', 'submit']);
    expect(last).toEqual([
      expect.stringContaining('is 5'),
      expect.stringMatching(/^Error: .*expected number/s),
      expect.stringContaining('[Not shown: image]'),
      'Error: There is no tool "everything__echo"',
    ]);
    expect((await client.agents({ agent: 'helper' })).items).toMatchObject([{ model: 'tiny' }]);
  });

  test('goes on after its worker is killed, and repeats only the call that was under way', async () => {
    server.asked.length = 0;
    server.answer = ({ round }) => {
      // Its answer has the time at which it ran, so a second run would show.
      if (round === 0) return { calls: [['everything__get-resource-reference', {}]] };
      return { text: server.asked.length === 2 ? ['Half', new Promise(() => undefined)] : 'Whole' };
    };
    const { task_id } = await client.submit({ capability: 'help', input: 'Look' });
    await until('the second call is under way', () => server.asked[1]);
    const worker = (await project.processes()).find(({ command }) => command.includes('worker-main'));
    process.kill(worker?.pid as number, 'SIGKILL');

    const task = await client.get(task_id, { wait: '100s' });
    expect(task.output?.result).toBe('Whole');
    expect(runsOf(task)).toEqual(['initial:lost', 'retry:submitted']);
    expect(server.asked.map(({ round }) => round)).toEqual([0, 1, 1]);
    expect(server.asked[2]?.body).toEqual(server.asked[1]?.body);
    expect(task.runs[0]?.cost).toBeGreaterThan(4096 * 0.002);
    expect(task.runs[1]?.cost).toBe(0.12);
  });
});
