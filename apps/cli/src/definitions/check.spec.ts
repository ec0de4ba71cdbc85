import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, describe, expect, test } from '@jest/globals';
import { checkDocuments } from './check.js';
import { isAdapterFile, readDocuments } from './documents.js';

const dir = await mkdtemp(join(tmpdir(), 'handbrain-teams-'));
afterAll(() => rm(dir, { recursive: true }));

async function documentsIn(content: string | Buffer, name = 'desk.yaml') {
  await writeFile(join(dir, name), content);
  return readDocuments(join(dir, name));
}

const read = async (content: string | Buffer, name?: string) =>
  checkDocuments(await documentsIn(content, name)).map(({ team, rates }) => team ?? rates);

const faultsIn = (content: string | Buffer, name?: string) =>
  read(content, name).then(
    () => [],
    (error: unknown) => (error as Error).message.replaceAll(`${dir}/`, '').split('\n'),
  );

test('each document is a team, named after the file unless it has a name, or the rates', async () => {
  const text =
    '\ufeffteam:\r\n  leader: 编辑\r\n---\rteam: { name: other }\r---\nrates: [{ limit: "1,000", per: 1 Hour }]';
  expect(await read(`${text}\n---\n`)).toEqual([
    { name: 'desk', leader: '编辑' },
    { name: 'other' },
    [{ limit: 1000, per: '1h' }],
  ]);
});

test('JSON is read, also with tabs and a $schema', async () => {
  const team = { name: 'a', members: ['b'] };
  expect(await read(JSON.stringify({ $schema: 'x.json', team }, null, '\t'), 'desk.json')).toEqual([team]);
});

test('anchors and merge keys are followed', async () => {
  const text = 'team:\n  plan:\n    - &base { name: a, agent: b, priority: 1 }\n    - { <<: *base, name: c }';
  const task = { agent: 'b', priority: 1 };
  expect(await read(text)).toEqual([{ name: 'desk', plan: ['a', 'c'].map((name) => ({ ...task, name })) }]);
});

test.each<[string, string, object]>([
  ['topology', 'Supervisor', { topology: 'supervisor' }],
  ['handoff_fields', '[Goal, REFERENCES]', { handoff_fields: ['goal', 'references'] }],
  ['members', 'one', { members: ['one'] }],
  ['stop_conditions', '', {}],
  ['stop_conditions', '{ budget: 2 hours, deadline: 2H }', { stop_conditions: { budget: '2h', deadline: '2h' } }],
  ['stop_conditions', '{ budget: 1 Hour 30 mins }', { stop_conditions: { budget: '1h30m' } }],
  ['stop_conditions', '{ max_runs: 10_000, max_cost: "0.5" }', { stop_conditions: { max_runs: 1e4, max_cost: 0.5 } }],
  ['context_cap', '10,000', { context_cap: 10_000 }],
  ['inbox', '{ approval: { default: No } }', { inbox: { approval: { default: false } } }],
  [
    'plan',
    '[{ name: a, agent: no, reviewer: Person, input: { n: "1,000", on: Yes } }]',
    { plan: [{ name: 'a', agent: 'no', reviewer: 'person', input: { n: '1,000', on: 'Yes' } }] },
  ],
])('%s: %s has one spelling', async (key, value, fields) => {
  expect(await read(`team:\n  ${key}: ${value}\n`)).toStrictEqual([{ name: 'desk', ...fields }]);
});

describe('a fault is told with its line:', () => {
  const limit = (line: string) => `team:\n  stop_conditions:\n    ${line}`;

  test.each<[string, number, string]>([
    ['team:\n  leader: a\n  leader: b', 3, '"leader" is given twice'],
    ['team:\n\tleader: a', 2, 'has a tab'],
    ['team: { name: &n a }\n---\nteam:\n  leader: *n', 4, '*n needs the anchor &n above it, in the same document'],
    ['team:\n  leader: !env a', 2, '!env'],
    ['team: &t\n  plan: [{ name: a, input: *t }]', 1, 'nested more than'],
    ['- team: {}', 1, 'each document needs "team"'],
    ['team: { name: a }\n---\nteem: {}', 3, 'unknown field "teem" (the nearest is "team")'],
    ['rats: []', 1, 'unknown field "rats" (the nearest is "rates")'],
    ['team: {}\n---\nteam: {}', 3, 'a second team is named "desk", and would replace that of desk.yaml, line 1'],
    ['rates: []\n---\nrates: []', 3, 'a second "rates"'],
    ['team: {}\nrates: []', 2, 'document of its own'],
    ['rates:\n  - { limit: 1, per: 1s }\n  - { limit: 1, per: 60 }', 3, 'rates[1]: per must be a duration'],
    ['team:\n  name: 007', 2, 'put it in quotes'],
    ['team:\n  members:', 2, 'members: it is empty'],
    [limit('budget:'), 3, 'budget: it is empty'],
    ['team:\n  name:\u00a0a\n  leader: b', 2, 'a key, a colon and a space are expected: "  name:\\u00a0a"'],
    ['team:\n  members: a, b', 2, 'put [ and ] around it'],
    ['team:\n  members:\n    - a\n    - b c', 4, 'not "b c"'],
    ['team:\n  topology: per', 2, 'not "per" (the nearest is "peer")'],
    ['team:\n  colour: red', 2, 'known: name, topology'],
    ['team:\n  transport: {}', 2, 'team: unknown field "transport" ("transport" belongs at the top level)'],
    ['team:\n  budget: 1h', 2, '"budget" belongs under team.stop_conditions'],
    ['team:\n  plan:\n    - name: a\n      agent: a\n      budget: 1h', 5, 'under team.plan[].stop_conditions'],
    ['team:\n  plan:\n    - { name: a, agent: a }\n    - agent: a', 4, 'team.plan[1]: name must be given'],
    ['team:\n  plan:\n    - name: a\n      agent: a\n      depends_on:\n        - b', 6, 'depends_on names "b"'],
    [limit('maxRuns: 1'), 3, 'team.stop_conditions: unknown field "maxRuns" (the nearest is "max_runs")'],
    [limit('budget: 45'), 3, 'it has no unit'],
    [limit('deadline: 1M'), 3, 'minutes or months'],
    [limit('max_runs: 10.000'), 3, '10.000 may mean 10 or 10000'],
    [limit('max_cost: 1,500'), 3, '1,500 may mean 1.5 or 1500'],
    [limit('max_runs: 1,5'), 3, '"1,5" is not a number'],
  ])('%j', async (text, line, cause) => {
    const faults = await faultsIn(text);
    expect(faults).toEqual([expect.stringContaining(cause)]);
    expect(faults[0]).toMatch(`desk.yaml, line ${line}: `);
  });

  test('that of the anchor, for what is merged', async () => {
    const text = 'team:\n  plan:\n    - &base\n      name: a\n      agnet: b\n    - <<: *base\n      name: c';
    expect(await faultsIn(text)).toEqual([
      expect.stringContaining('line 5: team.plan[0]: unknown field "agnet"'),
      expect.stringContaining('line 5: team.plan[1]: unknown field "agnet"'),
    ]);
  });
});

test('the faults of keys, values and rules come at once, in order, and none that only follows from another', async () => {
  const lines = [
    'team:',
    '  topology: peer',
    '  integratr: a',
    '  members: [a, b]',
    '  stop_conditions: { budget: 45 }',
    '---',
    'team: { name: other, topology: pear, integrator: a }',
  ];
  expect(await faultsIn(lines.join('\n'))).toEqual([
    expect.stringMatching(/line 1: team: disagreement must be given/),
    expect.stringMatching(/line 3: .*"integratr"/),
    expect.stringMatching(/line 5: .*budget/),
    expect.stringMatching(/line 7: .*"pear"/),
  ]);
});

test('only the first ten faults are told', async () => {
  const faults = await faultsIn(`team:\n${Array.from({ length: 50 }, (_, nth) => `  key${nth}: 1\n`).join('')}`);
  expect(faults.slice(9)).toEqual([expect.stringContaining('"key9"'), 'There are more faults']);
});

test('a number that a comma has cut in two is explained', async () => {
  expect(await faultsIn('team: { stop_conditions: { max_runs: 10,000 } }')).toContainEqual(
    expect.stringContaining('a comma ends a value'),
  );
});

test('a file is refused for its encoding, or for a name that no team can have', async () => {
  expect(await faultsIn(Buffer.from('team: { name: café }', 'latin1'))).toEqual([expect.stringMatching(/not UTF-8/)]);
  expect(await faultsIn('team: {}', 'desk (1).yaml')).toEqual([expect.stringContaining('default is "desk (1)"')]);
});

test.each([
  ['agnet_id: notes\ncommand: [python3, notes.py]', true],
  ['agnet_id: notes\na2a: http://localhost', true],
  ['agnet_id: notes\nhttp: http://localhost', true],
  ['agnet_id: notes\nmodel: small', true],
  ['teem: { leader: a }', false],
  ['team: {}\ncommand: [ls]', false],
])('whether %j is an adapter file: %s', async (text, is) => {
  expect(isAdapterFile(await documentsIn(text))).toBe(is);
});

describe('policies and quotas', () => {
  const rules = async (text: string) =>
    checkDocuments(await documentsIn(text)).map(({ policy, quotas }) => policy ?? quotas);
  const denying = (list: string) => `policy:\n  people:\n    - name: ann\n      deny: ${list}`;

  test.each(['[tool:db]', 'tool:db', '[Tool:db]', '[tool: db]', '[" TOOL : db "]', '\n        - tool: db'])(
    'a permission may be typed as %j',
    async (list) => expect(await rules(denying(list))).toEqual([{ people: [{ name: 'ann', deny: ['tool:db'] }] }]),
  );

  test.each([
    [denying('[tools:db]'), 'line 4: policy.people[0]: deny: "tools:db" has the kind "tools", which is spelt "tool"'],
    [denying('[artifact:report]'), 'must go on as artifact:read or artifact:write'],
    [denying('["*:db"]'), 'has a * before its end'],
    [denying('[*]'), 'line 4: a * at the start of a value needs quotes'],
    [denying('tool:a, tool:b'), 'for a list, put [ and ] around it'],
    [denying('["tool:a, tool:b"]'), 'is one text'],
    [denying('[tool:a tool:b]'), 'is one text'],
    [denying(''), 'deny: it is empty'],
    [`${denying('[a]')}\n    - { name: ann }`, 'line 5: policy.people[1]: name "ann" is that of an earlier rule'],
    ['policy:\n  agents:\n    - { name: a, deny: [b] }', '"deny" belongs under policy.agents[].inbound'],
    ['policy:\n  resources:\n    - { name: pay, allow: [ann] }', '"ann" must be user:NAME, team:NAME, agent:NAME or *'],
    ['policy:', 'policy must be given'],
    [denying('[user:bob]'), 'is a caller, and a permission is expected'],
    ['policy: { people: [{ name: "user:ann" }] }', 'with no "user:" before it'],
    ['quotas: [{ user: "an*", active_tasks: 1 }]', "must be one user's name"],
    ['polciy: {}', 'the nearest is "policy"'],
    ['policy: {}\nquotas: []', '"quotas" needs a document of its own'],
    ['policy: {}\n---\npolicy: {}', 'a second "policy" would replace'],
    ['quotas: [{ active_tasks: 1 }]', 'quotas[0] must have either tenant or user'],
    ['quotas: [{ user: ann }]', 'must have rate, active_tasks or cost'],
    ['quotas: [{ user: ann, cost: { limit: 5 } }]', 'per must be given'],
    ['quotas: [{ user: a, active_tasks: 1 }, { user: a, active_tasks: 2 }]', 'the second for the user "a"'],
  ])('%j is refused', async (text, fault) => expect((await faultsIn(text)).join()).toContain(fault));

  test('quotas take numbers and durations as people type them', async () => {
    expect(await rules('quotas: [{ user: "*", cost: { limit: "1,000.50", per: 1 Day } }]')).toEqual([
      [{ user: '*', cost: { limit: 1000.5, per: '1d' } }],
    ]);
  });
});
