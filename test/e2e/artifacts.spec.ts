import { hash, randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { createReadStream, existsSync } from 'node:fs';
import { readdir, readFile, rename, rm, truncate, writeFile } from 'node:fs/promises';
import { request, type IncomingMessage } from 'node:http';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { DeleteObjectCommand, ListObjectsV2Command, PutObjectCommand } from '@aws-sdk/client-s3';
import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import {
  CHUNK_BYTES,
  GATEWAY,
  logRef,
  MAX_ARTIFACT_BYTES,
  MAX_SPILLED_BYTES,
  MESSAGE_FORMAT,
  subjects,
} from '#contracts';
import { CONTEXT_CAP, range, type Artifact } from '#contracts';
import { createClient, type Client } from '#sdk';
import { FaultyProxy } from '../fixtures/cli/proxy.js';
import { TOKEN } from '../support/api.js';
import { Mesh } from '../support/mesh.js';
import { Seaweed, WEED } from '../support/seaweed.js';
import { until } from '../support/up.js';

const mesh = new Mesh({ HANDBRAIN_ARTIFACTS: undefined });
const Bucket = 'artifacts';
let client: Client;
let seaweed: Seaweed;

beforeAll(async () => {
  await mesh.start('artifact-log');
  client = createClient({ url: mesh.api.url, token: TOKEN });
  // It warms up while the folder is tested.
  if (WEED) seaweed = await Seaweed.start(mesh.project, Bucket);
});
afterAll(() => mesh.remove());

const UPLOADS = `${hash('sha256', 'default').slice(0, 32)}/uploads`;
const NOWHERE = `ctx-store://uploads/${'0'.repeat(64)}`;

const inProject = (...path: string[]) => join(mesh.project.dir, ...path);
const digestOf = (bytes: Uint8Array | string) => `sha256:${hash('sha256', bytes)}`;
const chunkOf = (bytes: Buffer, nth: number) => bytes.subarray(nth * CHUNK_BYTES, (nth + 1) * CHUNK_BYTES);
const keyOf = (chunk: Buffer) => `${UPLOADS}/${hash('sha256', chunk)}`;
const fileOf = (key: string) => inProject('.handbrain/artifacts', key);
const pathOf = (ref: string) => `/v1/artifacts?ref=${encodeURIComponent(ref)}`;
const fetchRef = (ref: string, headers = {}) => mesh.api.fetch('GET', pathOf(ref), { headers });
const digestAt = async (ref: string, by = client) => digestOf(await (await by.artifacts.get(ref)).bytes());
const refusal = (code: string, text: string) => ({ code, message: expect.stringContaining(text) });

async function cli(args: string[], env = {}) {
  const run = mesh.project.launch(['artifacts', ...args], {
    HANDBRAIN_URL: mesh.api.url,
    HANDBRAIN_TOKEN: TOKEN,
    ...env,
  });
  return { code: await run.exited, stdout: run.stdout, stderr: run.stderr };
}

/** Asks as the gateway for the chunk that holds "first", once. */
function askState(change: object): Promise<{ response?: string; err?: { code: string } }> {
  const data = { tenant: 'default', owner: 'uploads', kind: 'bytes', address: hash('sha256', 'first'), ...change };
  const message = JSON.stringify({ format: MESSAGE_FORMAT, id: '1', data });
  const subject = subjects.artifacts(GATEWAY, 'get');
  return mesh.inNats(async (_, nats) => (await nats.request(subject, message, { timeout: 30_000 })).json());
}

/** What must hold wherever the chunks are kept. */
function keepsChunks(store: { write: (key: string, text: string) => unknown; remove: (key: string) => unknown }) {
  test.each([0, 1, CHUNK_BYTES, 5 * CHUNK_BYTES + 1])('%i bytes come back as they went', async (size) => {
    const bytes = randomBytes(size);
    const stored = await client.artifacts.put(bytes, { media_type: 'image/png' });
    const ref = expect.stringMatching(/^ctx-store:\/\/uploads\/[0-9a-f]{64}$/);
    expect(stored).toEqual({ ref, media_type: 'image/png', size, digest: digestOf(bytes) });
    const read = await client.artifacts.get(stored.ref);
    expect(read).toMatchObject({ ...stored });
    expect(digestOf(await read.bytes())).toBe(stored.digest);
  });

  test.each([
    ['damaged', 0],
    ['damaged', 3],
    ['missing', 0],
    ['missing', 3],
  ])('an artifact is %s if its chunk %i is, until the same bytes are stored again', async (fault, nth) => {
    const bytes = randomBytes(4 * CHUNK_BYTES);
    const { ref, digest } = await client.artifacts.put(bytes);
    const key = keyOf(chunkOf(bytes, nth));
    await (fault === 'damaged' ? store.write(key, 'rot') : store.remove(key));
    await expect(digestAt(ref)).rejects.toMatchObject(refusal(`artifact_${fault}`, `${ref} is ${fault}`));
    const response = await fetchRef(ref);
    if (nth === 0) expect(await response.json()).toMatchObject({ code: `artifact_${fault}` });
    else await expect(response.arrayBuffer()).rejects.toThrow('terminated');

    expect((await client.artifacts.put(bytes)).ref).not.toBe(ref);
    expect(await digestAt(ref)).toBe(digest);
  });
}

describe('in a folder', () => {
  test('the first write makes the folder', async () => {
    await expect(digestAt(NOWHERE)).rejects.toMatchObject(refusal('artifact_missing', `${NOWHERE} is missing`));
    expect(existsSync(inProject('.handbrain'))).toBe(false);
    await client.artifacts.put('first');
    expect(await readFile(fileOf(keyOf(Buffer.from('first'))), 'utf8')).toBe('first');
  });

  keepsChunks({ write: (key, text) => writeFile(fileOf(key), text), remove: (key) => rm(fileOf(key)) });

  test('a damaged manifest is told, and no upload can pass for a manifest', async () => {
    const { ref } = await client.artifacts.put('listed');
    const file = fileOf(`${UPLOADS}/${ref.slice(-64)}.json`);
    await client.artifacts.put(await readFile(file));
    await truncate(file, 2 ** 32);
    await expect(digestAt(ref)).rejects.toMatchObject(refusal('artifact_damaged', 'its manifest'));
    await rm(file);
    await expect(digestAt(ref)).rejects.toMatchObject(refusal('artifact_missing', 'its manifest'));
  });

  test('a folder that cannot be written is named as the cause, while the caller is still sending', async () => {
    await rename(fileOf(UPLOADS), inProject('aside'));
    await writeFile(fileOf(UPLOADS), '');
    const failure = await client.artifacts.put(Buffer.alloc(40 * CHUNK_BYTES)).catch((error: unknown) => error);
    await rm(fileOf(UPLOADS));
    await rename(inProject('aside'), fileOf(UPLOADS));
    expect(failure).toMatchObject(refusal('internal', 'folder of artifacts: file already exists'));
  });

  test('state checks each part of a key', async () => {
    const changes = [{}, { owner: '..' }, { address: '../first' }, { kind: 'other' }, { tenant: 'other' }];
    const replies = (await Promise.all(changes.map(askState))).map(({ response, err }) => err?.code ?? response);
    expect(replies).toEqual([
      btoa('first'),
      'invalid_request',
      'invalid_request',
      'invalid_request',
      'artifact_missing',
    ]);
  });
});

describe('the client', () => {
  test('a stream is stored while it still runs, in pieces of any size from one buffer', async () => {
    const bytes = randomBytes(4 * CHUNK_BYTES);
    async function* source() {
      const reused = Buffer.alloc(bytes.length);
      let at = 0;
      for (const size of [1, 0, 7, 2 * CHUNK_BYTES + 3, 0, 1000]) {
        yield reused.subarray(0, bytes.copy(reused, 0, at, (at += size)));
        reused.fill(0);
      }
      await until('the first chunk is stored', () => existsSync(fileOf(keyOf(chunkOf(bytes, 0)))));
      yield bytes.subarray(at);
    }
    expect(await digestAt((await client.artifacts.put(source())).ref)).toBe(digestOf(bytes));
  });

  test('text and JSON come back', async () => {
    const read = await client.artifacts.get((await client.artifacts.put('{"茶":1}')).ref);
    expect([read.media_type, await read.text()]).toEqual(['text/plain; charset=utf-8', '{"茶":1}']);
    expect(await read.json()).toEqual({ 茶: 1 });
  });

  test("a source's own failure is what the caller sees", async () => {
    const source = createReadStream(inProject('absent'));
    await expect(client.artifacts.put(source)).rejects.toMatchObject({ code: 'ENOENT' });
  });

  test('a broken download is resumed, and one that was changed on its way is damaged', async () => {
    const bytes = randomBytes(3 * CHUNK_BYTES);
    const { ref, digest } = await client.artifacts.put(bytes);
    const proxy = await FaultyProxy.to(mesh.api.url);
    const distant = createClient({ url: proxy.url, token: TOKEN });
    try {
      let passed = 0;
      proxy.cutAt = ({ length }) => ((passed += length) > (proxy.cuts + 1) * 1e6 ? 10 : undefined);
      expect(await digestAt(ref, distant)).toBe(digest);
      expect(proxy.cuts).toBeGreaterThan(0);
      expect(proxy.requests.map(({ headers }) => headers.range)).toContainEqual(expect.stringMatching(/=[1-9]/));

      const { ref: plain } = await client.artifacts.put('~~~~');
      proxy.cutAt = (piece) => {
        if (piece.includes('~~~~')) piece.write('!', piece.indexOf('~~~~'));
        return undefined;
      };
      await expect(digestAt(plain, distant)).rejects.toMatchObject(refusal('artifact_damaged', 'on its way'));
    } finally {
      await proxy.close();
    }
  });

  test("a task's context_ref gives its input and all pages of its log", async () => {
    const { task_id } = await mesh.api.run({ capability: 'steps', input: 130 });
    const read = await client.artifacts.get(logRef(task_id));
    const { input, items } = await read.json<{ input: number; items: { value: number }[] }>();
    expect([read.media_type, input]).toEqual(['application/json', 130]);
    expect(items.map(({ value }) => value).sort((a, b) => a - b)).toEqual([...Array(130).keys()]);
  });
});

describe('HTTP', () => {
  test('a page is served as an inert download, with its digest', async () => {
    const page = '<script>alert(1)</script>';
    const sending = { body: page, headers: { 'content-type': 'text/html; charset=utf-8' } };
    const { status, headers } = await mesh.api.send<Artifact>('POST', '/v1/artifacts', sending);
    const response = await mesh.api.fetch('GET', headers.get('location') ?? '');
    expect([status, response.status, await response.text()]).toEqual([201, 200, page]);
    expect(Object.fromEntries(response.headers)).toMatchObject({
      'content-type': 'text/html; charset=utf-8',
      'content-length': String(page.length),
      'repr-digest': `sha-256=:${hash('sha256', page, 'base64')}:`,
      'content-disposition': 'attachment',
      'x-content-type-options': 'nosniff',
      'content-security-policy': expect.stringContaining('sandbox'),
    });
  });

  test('a range is served, across chunks too', async () => {
    const { ref } = await client.artifacts.put(`${'.'.repeat(CHUNK_BYTES - 2)}abcd`);
    const ranged = async (range: string, more = {}) => {
      const response = await fetchRef(ref, { range: `bytes=${range}`, ...more });
      return [response.status, response.headers.get('content-range'), (await response.text()).slice(-4)];
    };
    expect(await ranged('524287-524288')).toEqual([206, 'bytes 524287-524288/524290', 'bc']);
    expect(await ranged('524289-999999')).toEqual([206, 'bytes 524289-524289/524290', 'd']);
    expect(await ranged('524289-', { 'if-range': '"another"' })).toEqual([200, null, 'abcd']);
    expect(await ranged('524290-')).toEqual([416, 'bytes */524290', expect.anything()]);
  });

  test.each([
    ['GET /v1/artifacts', 400, 'ref must'],
    [`GET ${pathOf('ctx-store://uploads/../secret')}`, 400, 'is not a reference'],
    [`GET ${pathOf(`ctx-store://no-task/artifacts/${'0'.repeat(64)}`)}`, 400, 'is not a reference'],
    [`GET ${pathOf(logRef('nobody'))}`, 404, 'There is no task "nobody"'],
    ['POST /v1/artifacts', 400, '"text" is not a media type'],
  ])('%s is refused', async (route, status, detail) => {
    const [method = '', path = ''] = route.split(' ');
    const { body } = await mesh.api.send(method, path, { headers: { 'content-type': 'text' } });
    expect(body).toMatchObject({ status, detail: expect.stringContaining(detail) });
  });

  test.each([
    ['/v1/artifacts', MAX_ARTIFACT_BYTES],
    ['/v1/tasks', MAX_SPILLED_BYTES + (1 << 20)],
    ['/v1/tokens', 1 << 20],
  ])('%s refuses a body of over %i bytes before it is sent', async (path, limit) => {
    const headers = { authorization: `Bearer ${TOKEN}`, 'content-length': limit + 1 };
    const sending = request(mesh.api.url + path, { method: 'POST', headers }).on('error', () => undefined);
    sending.flushHeaders();
    const [response] = (await once(sending, 'response')) as [IncomingMessage];
    expect(await json(response)).toMatchObject({ status: 413, detail: expect.stringContaining(`${limit} bytes`) });
    sending.destroy();
  });
});

describe('the command line', () => {
  test('a file of 100 MB passes through, and its first bytes come before its last are read', async () => {
    const bytes = randomBytes(100e6);
    await writeFile(inProject('large'), bytes);
    const stored = JSON.parse((await cli(['put', 'large', '--media-type', 'video/mp4', '--json'])).stdout) as Artifact;
    expect(stored).toMatchObject({ media_type: 'video/mp4', size: 100e6, digest: digestOf(bytes) });

    // The last chunk is put back only after the first bytes have come. Whoever had read ahead would have missed it.
    const last = fileOf(keyOf(chunkOf(bytes, Math.floor(100e6 / CHUNK_BYTES))));
    await rename(last, inProject('aside'));
    const stream = (await client.artifacts.get(stored.ref)).stream();
    expect((await stream.next()).done).toBe(false);
    await stream.return?.();
    await rename(inProject('aside'), last);

    expect(await cli(['get', stored.ref, '--out', 'copy'])).toEqual({ code: 0, stdout: '', stderr: '' });
    expect(digestOf(await readFile(inProject('copy')))).toBe(stored.digest);
  });

  test('late damage is told, and leaves the file as it was', async () => {
    const bytes = randomBytes(3 * CHUNK_BYTES);
    const { ref } = await client.artifacts.put(bytes);
    await writeFile(fileOf(keyOf(chunkOf(bytes, 2))), 'rot');
    await mesh.project.write('kept', 'as it was');
    const before = await readdir(mesh.project.dir);
    const stderr = expect.stringContaining(`${ref} is damaged`);
    expect(await cli(['get', ref, '--out', 'kept'])).toMatchObject({ code: 1, stderr });
    expect([await readdir(mesh.project.dir), await mesh.project.lines('kept')]).toEqual([before, ['as it was']]);
  });

  test('a pipe gets the exact bytes, and a terminal no control characters', async () => {
    const text = '茶\x1b[2J\x07\n';
    const { ref } = await client.artifacts.put(text);
    const terminal = { NODE_OPTIONS: `--import ${await mesh.project.write('tty.mjs', 'process.stdout.isTTY = true')}` };
    const [piped, shown] = await Promise.all([cli(['get', ref]), cli(['get', ref], terminal)]);
    expect([piped.stdout, shown.stdout]).toEqual([text, '茶\n']);
  });
});

(WEED ? describe : describe.skip)('in a bucket (needs SeaweedFS: `weed` on PATH, or HANDBRAIN_WEED)', () => {
  beforeAll(async () => {
    await mesh.state.stop();
    mesh.state = await mesh.serve('state', { ...seaweed.env, HANDBRAIN_ARTIFACTS: `s3://${Bucket}/our/mesh/` });
  });
  afterAll(() => seaweed.stop());

  keepsChunks({
    write: (key, Body) => seaweed.s3.send(new PutObjectCommand({ Bucket, Key: `our/mesh/${key}`, Body })),
    remove: (key) => seaweed.s3.send(new DeleteObjectCommand({ Bucket, Key: `our/mesh/${key}` })),
  });

  test("a removed tree's objects are deleted, and no others", async () => {
    await mesh.runtime.stop();
    mesh.runtime = await mesh.serve('runtime', { HANDBRAIN_RETENTION: '100ms' });
    const submit = () => mesh.api.run({ capability: 'steps', input: 0, goal: 'x'.repeat(CONTEXT_CAP) });
    const [removed, kept] = await Promise.all([submit(), submit()]);
    const folderOf = (rootId: string) => `our/mesh/${UPLOADS.replace('uploads', rootId)}/`;
    const count = async (rootId: string) =>
      (await seaweed.s3.send(new ListObjectsV2Command({ Bucket, Prefix: folderOf(rootId) }))).Contents?.length ?? 0;
    // More than one page of them.
    const more = range(1, 40).map((n) => ({ Bucket, Key: `${folderOf(removed.task_id)}${n}`, Body: 'more' }));
    await Promise.all(more.map((object) => seaweed.s3.send(new PutObjectCommand(object))));
    await mesh.api.move(removed, 'accept');
    await until('its objects are gone', async () => (await count(removed.task_id)) === 0);
    expect(await count(kept.task_id)).toBe(2);
  });

  test('a wrong bucket or credential is told at the start', async () => {
    const wrong = {
      NoSuchBucket: { HANDBRAIN_ARTIFACTS: 's3://absent' },
      Signature: { AWS_SECRET_ACCESS_KEY: 'wrong' },
    };
    const starts = Object.entries(wrong).map(async ([cause, change]) => {
      const state = mesh.launch(['serve', 'state'], {
        ...seaweed.env,
        HANDBRAIN_ARTIFACTS: `s3://${Bucket}`,
        ...change,
      });
      expect([await state.exited, state.stderr]).toEqual([1, expect.stringMatching(`HANDBRAIN_ARTIFACTS: .*${cause}`)]);
    });
    await Promise.all(starts);
  });

  test('a bucket that is away is named, in a refusal that callers try again', async () => {
    await seaweed.stop();
    expect((await askState({})).err).toEqual(refusal('unavailable', `The bucket "${Bucket}" is unavailable`));
  });
});
