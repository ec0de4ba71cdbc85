import { readdir, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { CONTEXT_CAP, jsonBytes, range, type Package } from '#contracts';
import { createClient, type Client } from '#sdk';
import { TOKEN, type Api } from '../support/api.js';
import { Mesh } from '../support/mesh.js';

const mesh = new Mesh();
let api: Api;
let client: Client;

beforeAll(async () => {
  await mesh.start('basic', 'context', 'mirror.yaml');
  api = mesh.api;
  client = createClient({ url: api.url, token: TOKEN });
});
afterAll(() => mesh.remove());

const REF = expect.stringMatching(/^ctx-store:\/\/[^/]+\/artifacts\//);
async function removeArtifactsOf(rootId: string) {
  const folder = join(mesh.project.dir, '.handbrain/artifacts');
  const [tenant = ''] = await readdir(folder);
  await rm(join(folder, tenant, rootId), { recursive: true });
}

const large = (characters: number) => '很长 "text"\n'.repeat(characters / 10);

test.concurrent("a sibling's transcript and a leader's steps do not reach a run", async () => {
  await client.putTeam({ team: { name: 'office', leader: 'boss' } });
  const { seen, log } = (await api.run({ team: 'office' })).output?.result as { seen: object; log: object };
  const known = [{ from: 'deadline', result: 'Friday' }, { result: 'public result' }];
  expect(seen).toMatchObject({
    refused: ['not_found', 'forbidden', 'forbidden'],
    ctx: { handoff: { known_facts: known } },
    reads: [known, [], [], expect.any(Array)],
  });
  expect(JSON.stringify(seen)).not.toContain('SECRET');
  // The secrets were there to be found, by the reviewer.
  expect(JSON.stringify(log)).toMatch(/SECRET input.*SECRET step.*SECRET part/);
});

describe('what exceeds the cap', () => {
  test.concurrent('travels by reference, and reaches handlers whole, also on replay', async () => {
    const doubt = {
      confidence: 0.3,
      key_reasoning: ['One witness'],
      open_questions: range(1, 3000).map((n) => `Witness ${n}?`),
    };
    const payload = { result: large(1_000_000), ...doubt };
    const task = { input: large(50_000), goal: large(40_000), known_facts: range(1, 9000).map((n) => `Fact ${n}`) };
    const root = await api.submit({ capability: 'courier', input: { payload, task } });
    await api.answer(root, true);
    await api.settled(root);

    for (const stored of await api.list({ root_id: root.task_id })) {
      expect(stored).toMatchObject({ input: REF, output: { result: REF } });
      expect(jsonBytes(stored)).toBeLessThan(CONTEXT_CAP);
    }
    const { task_id } = await api.child(root, 'packed');
    expect((await api.get<Package>(`/v1/tasks/${task_id}/package`)).payload).toMatchObject({
      result: REF,
      confidence: 0.3,
      spilled: ['result', expect.stringMatching(/^open_questions\/\d+$/)],
    });
    expect((await client.package(task_id)).payload).toEqual({ ...payload, sources: [] });

    const got = (await client.get<typeof task & { rest: string[]; pending_items: string[] }>(root.task_id)).output
      ?.result;
    expect([got?.input === task.input, got?.goal === task.goal]).toEqual([true, true]);
    expect(got?.pending_items).toEqual(doubt.open_questions);
    const [rest, accepted] = got?.known_facts.splice(-2) ?? [];
    expect([rest, accepted]).toMatchObject([{ ref: REF, more: got?.rest.length }, payload]);
    expect([...(got?.known_facts ?? []), ...(got?.rest ?? [])]).toEqual(task.known_facts);
  });

  test.concurrent("is the team's to set, and text that looks like a reference stays text", async () => {
    await client.putTeam({ team: { name: 'terse', context_cap: 4096 } });
    const input = { result: 'x'.repeat(5000) };
    expect((await api.run({ capability: 'packer', input })).output?.result).toBe(input.result);
    const { output } = await api.run({ team: 'terse', capability: 'packer', input });
    expect(output).toMatchObject({ result: REF, spilled: ['result'] });
    const lookalike = { result: output?.result, spilled: ['result'] };
    const relayed = await client.run({ capability: 'relay', input: { capability: 'echo', input: lookalike } });
    expect(relayed.output?.result).toEqual(lookalike);
  });

  test.concurrent('reaches a program whole, as that can read no reference', async () => {
    const references = range(1, 9000).map((n) => `Page ${n}`);
    const { output } = await client.run<{ handoff: object }>({ capability: 'mirror', references });
    expect(output?.result.handoff).toMatchObject({ references });
  });

  test.concurrent('is printed whole by the command line, which shows a task without it', async () => {
    const { task_id } = await api.run({ capability: 'echo', input: 'y'.repeat(100_000) });
    expect((await mesh.cli('watch', task_id)).stdout).toContain('y'.repeat(100_000));
    await removeArtifactsOf(task_id);
    expect(await mesh.cli('show', task_id)).toMatchObject({
      stdout: expect.stringContaining('completed'),
      stderr: expect.stringContaining('is missing'),
    });
  });

  test.concurrent('fails its run, and says why, if it is missing', async () => {
    await client.suspendChannel({ session_id: 'robbed' });
    const task = await api.submit({ capability: 'echo', input: large(50_000), session_id: 'robbed' });
    await removeArtifactsOf(task.task_id);
    await client.resumeChannel({ session_id: 'robbed' });
    const reason = { message: expect.stringContaining(`${String(task.input)} is missing`) };
    expect(await api.settled(task)).toMatchObject({ state: 'failed', reason });
    const later = await api.run({ capability: 'historian', session_id: 'robbed' });
    expect(later.output?.result).toEqual([{ ref: task.input, error: reason.message }]);
  });
});

describe("a run's artifact", () => {
  test.concurrent('of 100 MB streams to another agent, and is not stored again on replay', async () => {
    const root = await api.submit({ capability: 'filer', input: 100 });
    await mesh.open(root);
    await api.answer(root, true);
    const { artifacts, output } = await api.settled(root);
    expect(artifacts).toMatchObject([{ name: 'big.bin', version: 1, size: 100_000_000, digest: output?.result }]);
    expect(await mesh.marks(root, 'produced')).toHaveLength(1);
  });

  test.concurrent('is read in an order that does not depend on its size, so that replays agree', async () => {
    expect((await api.run({ capability: 'racer' })).output?.result).toEqual([0, 1, 2, 3]);
  });

  test.concurrent('has versions, which stay readable by name from every door', async () => {
    const first = await api.run({ capability: 'drafter' });
    const { task_id, output } = await api.settled(await api.move(first, 'rework', { reason: 'More' }));
    expect(output?.result).toBe(4);
    const name = '报告.md';
    expect(await (await client.artifacts.get({ task_id, name })).text()).toBe('+++');
    const old = await api.fetch('GET', `/v1/tasks/${task_id}/artifacts/${encodeURIComponent(name)}?version=1`);
    expect([old.headers.get('content-type'), await old.text()]).toEqual(['text/markdown', '+']);
    expect((await mesh.cli('artifacts', 'get', task_id, name, '--artifact-version', '3')).stdout).toBe('++');
    expect((await mesh.cli('artifacts', task_id)).stdout.match(/报告\.md/g)).toHaveLength(4);
  });
});

test.concurrent('memory takes a proposal only with the result that was accepted', async () => {
  await client.putTeam({ team: { name: 'school', leader: 'teacher' } });
  const root = await api.run({ team: 'school' });
  expect(root.output?.result).toEqual({ unreviewed: [], accepted: ['The ferry sails at noon'] });
  const source = {
    task_id: root.children[0],
    agent_id: 'learner',
    version: 2,
    confidence: 0.8,
    accepted_by: root.task_id,
  };
  expect((await client.memory.search('school', { status: 'all' })).items).toMatchObject([{ source }]);
});
