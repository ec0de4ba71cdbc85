import { mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { afterAll, describe, expect, test } from '@jest/globals';
import type { TeamFile } from 'handbrain';
import { createTestMesh } from 'handbrain/testing';
import { parse } from 'yaml';
import agents from './agents.js';

const beside = (name: string) => fileURLToPath(new URL(name, import.meta.url));
const teams = [parse(await readFile(beside('team.yaml'), 'utf8')) as TeamFile];
const folder = await mkdtemp(join(tmpdir(), 'columns-'));
afterAll(() => rm(folder, { recursive: true }));

async function describeFile(file: string, replay = false) {
  const mesh = createTestMesh({ agents, teams, replay });
  const root = await mesh.run({ team: 'columns', input: { file } });
  const column = (nth: number) => mesh.child(root.task_id, `column-${nth}`);
  const votes = async (nth: number) =>
    (await column(nth)).reviews.map(({ version, by, decision }) => `${version} ${by} ${decision}`);
  return { root, column, votes };
}

describe('the columns team', () => {
  test.each([false, true])('types each column, with replay: %s', async (replay) => {
    const { root } = await describeFile(beside('plants.csv'), replay);
    expect(root.state).toBe('completed');
    expect(root.output?.result).toEqual([
      { header: 'zip', type: 'text', by: 'name' },
      { header: 'price', type: 'number', by: 'name' },
      { header: 'delivery_day', type: 'text', by: 'values' },
      { header: 'stock', type: 'integer', by: 'values' },
      { header: 'organic', type: 'boolean', by: 'values' },
      { header: 'height', type: 'integer', by: 'values' },
    ]);
  });

  test('lets the integrator settle a disagreement over one stray price', async () => {
    const { column, votes } = await describeFile(beside('plants.csv'));
    expect(await votes(2)).toEqual(expect.arrayContaining(['1 parser rework', '1 counter accept']));
    expect((await column(2)).output?.version).toBe(1);
  });

  test('hands over a column whose name says nothing, and corrects it by a message', async () => {
    const { column, votes } = await describeFile(beside('plants.csv'));
    expect(await column(6)).toMatchObject({ executor: 'parser', moves: [{ move: 'hand_over', by: 'namer' }] });
    expect(await votes(6)).toEqual(['1 counter rework', '2 counter accept']);
  });

  test('reads quotes, a BOM, CRLF, short rows and empty columns', async () => {
    const file = join(folder, 'odd.csv');
    await writeFile(file, '\uFEFF"a, ""b""",seen,blank\r\n"1",2026-01-31,\r\n\r\n2.5\r\n');
    expect((await describeFile(file)).root.output?.result).toMatchObject([
      { header: 'a, "b"', type: 'number' },
      { header: 'seen', type: 'date' },
      { header: 'blank', type: 'text' },
    ]);
  });

  test('fails at once without its file', async () => {
    const { root } = await describeFile(join(folder, 'none.csv'));
    expect([root.state, root.reason?.message]).toEqual(['failed', expect.stringContaining('none.csv is not a file')]);
  });
});
