import { expect, test } from '@jest/globals';
import { packRecord, unpackRecord } from './packing.js';

const task = {
  task_id: 'root-1',
  state: 'running',
  since: 3,
  created_at: 1,
  updated_at: 4,
  event: 7,
  runs: [{ cause: 'initial', agent_id: 'a', version: '1', started_at: 3, cost: 0.5 }],
  cause: 'initial',
  turns: 1,
  retries: 0,
  round: 0,
  version: 0,
  children: 0,
  journal: { length: 0, round_start: 0, retried: 0 },
  route: { agent_id: 'a', version: '1', capability: 'work', environment: 'default' },
  link: { parent_id: 'root', name: '', round: 0, nth: 0, digest: 'd' },
  turn: { turn_id: 't', queue: 'q', queued_at: 2, ticket: [2, 5], claim: { worker: 'w', claim_id: 'c' } },
  feedback: '',
};

// These texts are the stored format. If one changes, what users have stored no longer opens.
test.each([
  [
    'task-1',
    task,
    '["root-1","running",3,1,4,7,[["initial","a","1",3,null,null,{"cost":0.5}]],"initial",1,0,0,0,0,[0,0,0],' +
      '["a","1","work","default"],null,null,["root","",0,0,"d"],null,' +
      '["t","q",2,[2,5],null,null,{"worker":"w","claim_id":"c"}],{"feedback":""}]',
  ],
  [
    'task',
    { stalled: { progress: 1, turns: 2 }, ended: { to: 'ann', at: 3, due: 4, default: null }, check_at: 5 },
    `[${'null,'.repeat(15)}[1,2],["ann",3,4,{"default":null}],null,5]`,
  ],
  [
    'session',
    { format: 2, tenant: 't', session_id: 's', owner: 'o', seq: 4, at: 5, roots: 1, open: 0 },
    '[2,"t","s","o",4,5,1,0]',
  ],
  ['tree', { format: 2, tenant: 't', session_id: 's', owner: 'o', number: 1, after: 0 }, '[2,"t","s","o",1,0]'],
  [
    'account-2',
    { limits: {}, tasks: 1, runs: 2, cost: 3, millis: 4, running: 5, progress: 6, since: 7 },
    '[{},1,2,3,4,5,6,7]',
  ],
  ['output-1:2', { result: null, version: 2, round: 1, agent_id: 'a', at: 9 }, '[2,1,"a",9,{"result":null}]'],
  ['span', [1, 4, 0], '[1,4,0]'],
])('the record under %s is stored as it always was, and comes back whole', (field, record, text) => {
  expect(packRecord(field, record)).toBe(text);
  expect(unpackRecord(field, text)).toStrictEqual(record);
});

test('a record of format 1 is read as it is', () => {
  expect(unpackRecord('task-1', JSON.stringify(task))).toStrictEqual(task);
});
