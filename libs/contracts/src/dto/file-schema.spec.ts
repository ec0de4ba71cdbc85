import { readdirSync, readFileSync } from 'node:fs';
import { expect, test } from '@jest/globals';
import { Ajv } from 'ajv';
import { parseAllDocuments } from 'yaml';
import { teamFileSchema } from './index.js';

const root = new URL('../../../../', import.meta.url);
const read = (file: string) => readFileSync(new URL(file, root), 'utf8');
const published = JSON.parse(read('schema/team.schema.json')) as object;
const validate = new Ajv({ strict: true, strictRequired: false }).compile(published);

test('the published schema is current, or else "npm run schema" writes it', () => {
  expect(published).toEqual(teamFileSchema());
});

test('it takes the team files of the examples, the tests and the manual', () => {
  const texts = ['examples/', 'test/fixtures/', 'docs/'].flatMap((dir) =>
    readdirSync(new URL(dir, root), { recursive: true, encoding: 'utf8' }).flatMap((name) => {
      if (name.endsWith('.yaml')) return read(dir + name);
      return name.endsWith('.md') ? (read(dir + name).match(/(?<=```yaml\n).*?(?=```)/gs) ?? []) : [];
    }),
  );
  const files = texts.filter((text) => /^(team|rates):/m.test(text)).flatMap((text) => parseAllDocuments(text));
  expect(files.length).toBeGreaterThan(10);
  for (const file of files)
    expect([file.toJS(), validate(file.toJS()) || validate.errors]).toEqual([file.toJS(), true]);
  expect(validate({ $schema: './team.schema.json', team: {} })).toBe(true);
});

test.each([
  { teem: {} },
  { team: { leeder: 'a' } },
  { team: { plan: [{ name: 'a', acceptance: { min_confidense: 1 } }] } },
  { team: { plan: [{ agent: 'a' }] } },
  { team: { topology: 'ring' } },
  { team: { handoff_fields: ['gaol'] } },
  { team: { stop_conditions: { budget: '45' } } },
  { team: {}, rates: [] },
])('it rejects %j', (file) => {
  expect(validate(file)).toBe(false);
});
