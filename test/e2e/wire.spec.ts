import { hash, randomUUID } from 'node:crypto';
import { readFile, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { parseEnv } from 'node:util';
import { afterAll, afterEach, beforeAll, describe, expect, test } from '@jest/globals';
import {
  GATEWAY,
  LOCAL_WORKER,
  MESSAGE_FORMAT,
  NO_TOKEN,
  parseArtifactRef,
  partitionOf,
  queueOf,
  streams,
  subjects,
  workerName,
} from '#contracts';
import type { Artifact, IssuedToken, Task, Work } from '#contracts';
import { NATS_SERVICES, urlFor } from '#contracts/nats';
import { findOldestNats, findServers, startNats, type Server } from '#servers';
import { Api } from '../support/api.js';
import { makeCertificates, type Certificates } from '../support/certificates.js';
import { Mesh, type Member } from '../support/mesh.js';
import { envelope, Peer, type Answer } from '../support/peer.js';
import { CHECKOUT, until } from '../support/up.js';

const PARTITIONS = 2;
const TWIN = join(CHECKOUT, 'test/fixtures/mesh/twin.mjs');
const mesh = new Mesh({ HANDBRAIN_PARTITIONS: String(PARTITIONS), HANDBRAIN_LEASE: '60s' });
const programs = { newest: (await findServers()).nats, '2.10': await findOldestNats() };
const peers: Peer[] = [];
const admins: Record<string, Api> = {};
let twin: Member;
let twinToken: IssuedToken;

const issue = (tenant: string, request: object) =>
  mesh.api.call<IssuedToken>('POST', '/v1/tokens', { tenant, user: 'someone', role: 'worker', ...request });
const outcome = ({ err }: Answer) => err?.code ?? 'done';
const partitionFor = ({ task_id }: Pick<Task, 'task_id'>) => partitionOf(task_id, PARTITIONS);
const keep = (peer: Peer) => (peers.push(peer), peer);
const loginOf = async (user: (typeof NATS_SERVICES)[number]) =>
  keep(await Peer.withUrl(urlFor(user, mesh.nats.server.url)));

/** A worker's side of the protocol, by hand. */
class Hand {
  private constructor(
    readonly peer: Peer,
    readonly token: IssuedToken,
    readonly agent: string,
  ) {}

  /** Registers as the agent, with a new token unless one is given. */
  static async of(tenant: string, agent = `agent-${randomUUID()}`, token?: IssuedToken): Promise<Hand> {
    token ??= await issue(tenant, { agents: [agent] });
    const hand = new Hand(keep(await Peer.withToken(mesh.nats.server.port, token.token)), token, agent);
    expect((await hand.register()).response).toMatchObject({ tenant });
    return hand;
  }

  register(agent_id = this.agent, capabilities: unknown = [{ name: 'work' }]) {
    const agents = [{ declaration: { agent_id, version: '1', capabilities }, slots: 1, busy: 0 }];
    return this.peer.ask(subjects.registry(this.peer.name, 'register'), { environment: 'default', agents });
  }

  order(orders: object, agent_id = this.agent) {
    const request = { agent_id, version: '1', environment: 'default', window: 10, acks: [], ...orders };
    return this.peer.ask(subjects.runtime(this.peer.name, 0, 'work'), request);
  }

  /** Submits a task to its agent, and pulls the work. */
  async pull(): Promise<Work & { queue: string; ack: string }> {
    const { tenant } = this.token;
    const { task_id } = await (admins[tenant] as Api).submit({ agent: this.agent });
    const { subject: reply, heard } = await this.peer.listen();
    const message = await until('the work comes', async () => {
      if (heard.every(({ reply }) => !reply)) await this.order({ pull: { batch: 1, reply } });
      return heard.find(({ reply }) => reply);
    });
    expect(message.json()).toMatchObject({ task_id });
    return {
      ...message.json<Work>(),
      queue: queueOf(tenant, this.agent, '1', 'default'),
      ack: message.reply as string,
    };
  }

  async command(command: { task_id: string; [field: string]: unknown }, partition = partitionFor(command)) {
    const answer = await this.peer.ask<Answer[]>(subjects.runtime(this.peer.name, partition, 'commands'), [command]);
    return outcome(answer.response?.[0] ?? answer);
  }

  claim({ task_id, turn_id, queue }: Work & { queue: string }, partition?: number) {
    return this.command({ type: 'claim', task_id, turn_id, queue, claim_id: 'one' }, partition);
  }

  async take() {
    const work = await this.pull();
    expect(await this.claim(work)).toBe('done');
    return work;
  }

  async heartbeat(work: Work) {
    const { err, response } = await this.peer.ask(subjects.runtime(this.peer.name, work.partition, 'heartbeat'), [
      work.turn_id,
    ]);
    return err?.code ?? ((response as string[]).length > 0 ? 'ended' : 'done');
  }

  async chunk(request: 'put' | 'get', fields: object) {
    const data = {
      tenant: this.token.tenant,
      kind: 'bytes',
      bytes: btoa('text'),
      address: hash('sha256', 'text'),
      ...fields,
    };
    return outcome(await this.peer.ask(subjects.artifacts(this.peer.name, request), data));
  }
}

const endOf = ({ task_id, turn_id }: Work, result: unknown = 'own') => ({
  type: 'end',
  task_id,
  turn_id,
  calls: [],
  seen: 0,
  reached: 0,
  ending: { as: 'submitted', package: { result } },
});

async function expectExit(args: string[], env: Record<string, string | undefined>, words: RegExp) {
  const launched = mesh.project.launch(args, env);
  expect([await launched.exited, launched.stderr]).toEqual([1, expect.stringMatching(words)]);
}

beforeAll(async () => {
  await mesh.start();
  admins.default = mesh.api;
  admins.acme = new Api(mesh.api.url, (await issue('acme', { role: 'admin' })).token);
  twinToken = await issue('acme', { agents: ['twin'] });
  twin = await mesh.worker(['twin'], { token: twinToken.token, env: { WHOSE: 'acme' } });
});
afterEach(() => Promise.all(peers.splice(0).map(({ nats }) => nats.close())));
afterAll(() => mesh.remove());

describe.each(Object.entries(programs))('on NATS %s', (_, program) => {
  test('a worker with a token comes back by itself, though NATS is back before state', async () => {
    await mesh.nats.stop();
    mesh.state.freeze();
    await rm(mesh.nats.options.dir, { recursive: true });
    mesh.nats.options.program = program;
    await mesh.nats.start();
    await until('NATS has given up waiting for state', async () =>
      /authentication error/.test(await readFile(join(mesh.nats.options.dir, 'server.log'), 'utf8')),
    );
    mesh.state.thaw();
    expect((await admins.acme?.run({ agent: 'twin' }))?.output?.result).toBe('acme');
  });

  test('only a token that is in force gets in', async () => {
    const { token, token_id } = await issue('acme', {});
    const login = (text: string) => Peer.withToken(mesh.nats.server.port, text).then(keep);
    await login(token);
    await mesh.api.call('DELETE', `/v1/tokens/${token_id}`);
    for (const text of [token, `${twinToken.token}x`, mesh.api.token, ''])
      await expect(login(text)).rejects.toThrow('Authorization Violation');
  });

  test('a worker may use the subjects of its own name, and no other', async () => {
    const { peer, token, agent } = await Hand.of('acme');
    const sibling = (await Hand.of('acme', agent, token)).peer;
    const queue = queueOf('acme', agent, '1', 'default');
    const sendsOf = (name: string) => [
      subjects.runtime(name, 0, 'commands'),
      subjects.runtime(name, 0, 'heartbeat'),
      subjects.runtime(name, 0, 'work'),
      subjects.registry(name, 'register'),
      subjects.artifacts(name, 'get'),
    ];
    const sends = [
      ...[peer.name, sibling.name, GATEWAY].flatMap(sendsOf),
      subjects.runtime(peer.name, 0, 'backlogs'),
      subjects.registry(peer.name, 'putTeam'),
      `hb.from.${peer.name}.inbox.0.key`,
      subjects.state('mesh'),
      subjects.state('commit'),
      subjects.events('key', 'milestone'),
      subjects.notices(sibling.name),
      `${subjects.replies(GATEWAY)}.1`,
      subjects.directoryChanged,
      subjects.callout,
      `${streams.work.prefix}.${queue}`,
      `$JS.API.CONSUMER.MSG.NEXT.${streams.work.name}.${queue}`,
      `$JS.API.CONSUMER.CREATE.${streams.work.name}.${queue}`,
      `$JS.API.STREAM.INFO.${streams.work.name}`,
      `$JS.ACK.${streams.work.name}.${queue}.1.1.1.1.0`,
    ];
    expect(await peer.allowed('publish', ...sends)).toEqual(sendsOf(peer.name));
    const reads = ['>', 'hb.>', 'hb.to.*.>', 'hb.from.>', 'hb.work.*', 'hb.output.*', '_INBOX.>', '$SYS.>', '$JS.>'];
    const own = subjects.notices(peer.name);
    reads.push(
      subjects.events('*', '*'),
      subjects.state('token'),
      subjects.callout,
      subjects.notices(sibling.name),
      own,
    );
    expect(await peer.allowed('subscribe', ...reads)).toEqual([own]);
  });

  test('a worker that is given the data folder has a name of its own, and no more rights', async () => {
    const { host, password } = new URL(urlFor(LOCAL_WORKER, mesh.nats.server.url));
    const peer = keep(await Peer.open(host, 'secret', password, workerName(NO_TOKEN, 'secret')));
    const [own, others] = [peer.name, workerName(NO_TOKEN, 'other')].map((name) => subjects.registry(name, 'register'));
    expect(await peer.allowed('publish', own ?? '', others ?? '', subjects.state('mesh'))).toEqual([own]);
  });

  test('each service may do its own job, and not that of another', async () => {
    const jobs = {
      publish: {
        [subjects.state('commit')]: ['runtime'],
        [subjects.state('putToken')]: ['gateway'],
        [subjects.state('register')]: ['registry'],
        [subjects.runtime(GATEWAY, 0, 'commands')]: ['gateway'],
        [`${streams.work.prefix}.nobody`]: ['runtime'],
        [subjects.events('key', 'milestone')]: ['runtime'],
        [`$JS.API.STREAM.DELETE.${streams.work.name}`]: [],
      },
      subscribe: {
        [subjects.callout]: ['state'],
        [subjects.state('putToken')]: ['state'],
        [subjects.runtime('*', 0, 'commands')]: ['runtime'],
        [subjects.registry('*', 'register')]: ['registry'],
        [subjects.events('key', 'milestone')]: ['gateway'],
      },
    };
    for (const service of NATS_SERVICES) {
      const peer = await loginOf(service);
      for (const verb of ['publish', 'subscribe'] as const) {
        const all = Object.entries<string[]>(jobs[verb]);
        const own = all.flatMap(([subject, services]) => (services.includes(service) ? subject : []));
        expect([service, await peer.allowed(verb, ...Object.keys(jobs[verb]))]).toEqual([service, own]);
      }
    }
  });

  test("a worker takes its own agent's work, and not another agent's or its namesake's in another tenant", async () => {
    const own = await Hand.of('acme');
    const strangers = [await Hand.of('acme'), await Hand.of('default', own.agent)];
    const [other, namesake] = strangers as [Hand, Hand];
    const [pulling, waiting] = [await other.peer.listen(), await namesake.peer.listen()];
    expect(outcome(await other.order({ pull: { batch: 1, reply: pulling.subject } }, own.agent))).toBe('forbidden');
    expect(outcome(await namesake.order({ pull: { batch: 1, reply: waiting.subject } }))).toBe('done');
    const work = await own.pull();
    for (const stranger of strangers) {
      expect(outcome(await stranger.order({ acks: [[work.ack, 'done']] }))).toBe('forbidden');
      expect(await stranger.claim(work)).toBe('not_found');
    }
    expect([...pulling.heard, ...waiting.heard].filter(({ data }) => data.length > 0)).toEqual([]);
    // Under another partition's subject it is still decided in its own, whose owner then knows of the claim.
    expect(await own.claim(work, 1 - work.partition)).toBe('done');
    expect(await own.heartbeat(work)).toBe('done');

    const unacknowledged = () =>
      mesh.inNats(async ({ consumers }) => (await consumers.info(streams.work.name, work.queue)).num_ack_pending);
    expect(outcome(await own.order({ version: '1'.repeat(900_000) }))).toBe('invalid_request');
    expect(await unacknowledged()).toBe(1);
    expect(outcome(await own.order({ acks: [[work.ack, 'done']] }))).toBe('done');
    await until('it is acknowledged', async () => (await unacknowledged()) === 0);
  });

  test('a worker cannot have a service or the server publish for it', async () => {
    const hand = await Hand.of('acme');
    const { peer } = hand;
    const work = await hand.take();
    const victim = (await Hand.of('acme')).peer;
    const [foreign, own] = [await victim.listen(), await peer.listen()];
    const targets = [foreign.subject, `$JS.API.STREAM.DELETE.${streams.work.name}`];
    const asked = [
      subjects.runtime(peer.name, 0, 'commands'),
      subjects.registry(peer.name, 'register'),
      subjects.artifacts(peer.name, 'get'),
    ];
    for (const reply of [...targets, own.subject]) {
      for (const subject of asked) peer.nats.publish(subject, envelope([]), { reply });
      // The runtime answers a result from the inbox on the subject that its envelope names.
      const result = { format: MESSAGE_FORMAT, id: '1', reply_to: reply, data: endOf(work) };
      expect(outcome(await peer.ask(subjects.registry(peer.name, 'post'), result))).toBe('done');
    }
    for (const reply of [...targets, `${own.subject} 0\r\nPUB ${foreign.subject}`])
      expect(outcome(await hand.order({ pull: { batch: 1, reply } }))).toBe('forbidden');
    expect(outcome(await hand.order({ acks: [[foreign.subject, 'done']] }))).toBe('forbidden');

    await until('its own requests, which came last, are answered', () => own.heard.length === asked.length + 1);
    await victim.nats.flush();
    expect(foreign.heard).toEqual([]);
    expect((await admins.acme?.settled(work as never))?.output?.result).toBe('own');
  });
});

describe('a worker', () => {
  test('registers only the agents of its token, and only in the shape of a declaration', async () => {
    const hand = await Hand.of('acme');
    expect((await hand.register('twin')).err).toMatchObject({
      code: 'forbidden',
      message: expect.stringContaining('"twin"'),
    });
    expect(outcome(await hand.register(hand.agent, null))).toBe('invalid_request');
    const listed = async (tenant: string) =>
      (await admins[tenant]?.get<{ items: unknown[] }>(`/v1/agents?agent=${hand.agent}`))?.items.length;
    expect([await listed('acme'), await listed('default')]).toEqual([1, 0]);
  });

  test('speaks only for a turn that it has claimed, even among workers with one token', async () => {
    const own = await Hand.of('acme');
    const [sibling, other] = [await Hand.of('acme', own.agent, own.token), await Hand.of('acme')];
    const work = await own.take();
    const forged = { ...endOf(work, 'forged'), worker: own.peer.name };
    expect([await sibling.command(forged), await other.command(forged)]).toEqual(['stale_claim', 'not_found']);
    expect([await sibling.heartbeat(work), await own.heartbeat(work)]).toEqual(['ended', 'done']);
    const by = { tenant: 'acme', user: 'someone', role: 'admin' };
    const cancel = { type: 'cancel', task_id: work.task_id, by, message_id: 'one' };
    expect(await own.command(cancel)).toBe('forbidden');
    expect(outcome(await own.peer.ask(subjects.registry(own.peer.name, 'post'), { data: cancel }))).toBe(
      'invalid_request',
    );
    expect(await own.command(endOf(work))).toBe('done');
    expect((await admins.acme?.settled(work as never))?.output?.result).toBe('own');
  });

  test("uses its tree's chunks while it holds the claim, and others only by their reference", async () => {
    const own = await Hand.of('acme');
    const [sibling, other] = [await Hand.of('acme', own.agent, own.token), await Hand.of('acme')];
    const [work, elsewhere] = [await own.take(), await other.take()];
    const place = { owner: work.task_id, claimed: work.task_id };
    for (const request of ['put', 'get'] as const) {
      expect(await own.chunk(request, place)).toBe('done');
      expect(await own.chunk(request, { ...place, claimed: undefined })).toBe('stale_claim');
      expect(await own.chunk(request, { ...place, tenant: 'default' })).toBe('forbidden');
      expect(await sibling.chunk(request, place)).toBe('stale_claim');
    }
    const outside = { ...place, claimed: elsewhere.task_id };
    expect([await other.chunk('put', outside), await other.chunk('get', outside)]).toEqual([
      'forbidden',
      'artifact_missing',
    ]);

    const upload = async (body: string) => {
      const sending = { body, headers: { 'content-type': 'text/plain' } };
      const stored = await admins.acme?.send<Artifact>('POST', '/v1/artifacts', sending);
      return { ...place, owner: 'uploads', listed_in: parseArtifactRef(stored?.body.ref ?? '').address };
    };
    expect(await own.chunk('get', await upload('text'))).toBe('done');
    expect(await own.chunk('get', await upload('other text'))).toBe('artifact_missing');
    expect(await own.chunk('put', { ...place, owner: 'uploads' })).toBe('forbidden');

    await own.command(endOf(work));
    expect([await own.chunk('put', place), await own.chunk('get', place)]).toEqual(['stale_claim', 'stale_claim']);
  });

  test('loses every power when its token is revoked, though it stays connected', async () => {
    const hand = await Hand.of('acme');
    const work = await hand.take();
    const powers = async () => [
      outcome(await hand.register()),
      outcome(await hand.order({})),
      await hand.claim(work),
      await hand.heartbeat(work),
      await hand.chunk('put', { owner: work.task_id, claimed: work.task_id }),
    ];
    expect(new Set(await powers())).toEqual(new Set(['done']));
    await mesh.api.call('DELETE', `/v1/tokens/${hand.token.token_id}`);
    await until('each is refused', async () => (await powers()).every((code) => code === 'unauthorized'));
    expect(await hand.command(endOf(work))).toBe('unauthorized');
  });

  test('is cut off by NATS when its token expires', async () => {
    const hand = await Hand.of('acme', 'brief', await issue('acme', { agents: ['brief'], expires_in: '4s' }));
    expect(String(await hand.peer.nats.closed())).toMatch(/expired/i);
  });

  test("with the operator's URL serves the tenant default, beside a namesake in another", async () => {
    await mesh.worker(['twin'], { env: { WHOSE: 'default' } });
    for (const [tenant, api] of Object.entries(admins))
      expect((await api.run({ agent: 'twin', session_id: 'same' })).output?.result).toBe(tenant);
  });

  test('leaves its result in the inbox while the runtime is away', async () => {
    const api = admins.acme as Api;
    const task = await api.submit({ agent: 'twin', input: 'wait' });
    await mesh.marked(task, 'read');
    await mesh.runtime.stop();
    const stored = () =>
      mesh.inNats(async (manager) => (await manager.streams.info(streams.inbox.name)).state.last_seq);
    const before = await stored();
    await mesh.open(task);
    await until('the result is in the inbox', async () => (await stored()) > before);
    twin.freeze();
    await mesh.runtime.start();
    expect(await api.settled(task)).toMatchObject({ output: { result: 'acme' }, runs: [{ outcome: 'submitted' }] });
    twin.thaw();
  });

  test('that is refused says why, and what to do', async () => {
    const refused = (env: Record<string, string | undefined>, why: string) =>
      expectExit(['worker', TWIN], env, new RegExp(`^error: .*${why}.*handbrain token --agent[^\\n]*\\n$`));
    await refused(mesh.envWith(admins.acme?.token ?? ''), 'has the role "admin"');
    const { token } = await issue('acme', { agents: ['other'] });
    const inUrl = { HANDBRAIN_NATS_URL: `nats://${token}@127.0.0.1:${mesh.nats.server.port}` };
    await refused(inUrl, 'does not name the agent "twin", only "other"');

    await mesh.api.call('DELETE', `/v1/tokens/${twinToken.token_id}`);
    await refused(mesh.envWith(twinToken.token), 'unknown, revoked or expired');
    expect(await twin.process.exited).toBe(1);
    expect(twin.process.stderr).toMatch(/^error: .*has been revoked/m);
  });
});

describe('a NATS of your own, configured by nats-config, with TLS', () => {
  let certificates: Certificates;
  let server: Server;
  let urls: Record<string, string | undefined>;

  beforeAll(async () => {
    const password = randomUUID();
    const print = async (...flags: string[]) => {
      const env = { HANDBRAIN_NATS_URL: `nats://handbrain:${password}@127.0.0.1:4222` };
      const launched = mesh.project.launch(['nats-config', ...flags], env);
      expect(await launched.exited).toBe(0);
      return launched.stdout;
    };
    urls = parseEnv(await print('--urls'));
    certificates = await makeCertificates(join(mesh.project.dir, 'certificates'));
    const { ca, server: own } = certificates;
    const tls = { cert_file: own.cert, key_file: own.key, ca_file: ca, verify: true };
    // The tests' own check that it is ready speaks no TLS.
    const config = `${await print()}tls: ${JSON.stringify(tls)}\nallow_non_tls: true\n`;
    const dir = join(mesh.project.dir, 'own-nats');
    server = await startNats({ program: programs.newest, dir, password, access: () => config });
  });

  const settings = () => ({
    HANDBRAIN_NATS_URL: urls.REGISTRY_NATS_URL?.replace(':4222', `:${server.port}`),
    HANDBRAIN_NATS_CA: certificates.ca,
    HANDBRAIN_NATS_CERT: certificates.client.cert,
    HANDBRAIN_NATS_KEY: certificates.client.key,
  });

  test('a service joins with its URL, the CA and a certificate', async () => {
    expect(await mesh.project.launch(['serve', 'registry'], settings()).ready()).toBe('ready');
  });

  test('it says which of them is wrong, and never falls back to plain text', async () => {
    const refused = (change: object, words: RegExp) =>
      expectExit(['serve', 'registry'], { ...settings(), ...change }, words);
    await refused({ HANDBRAIN_NATS_CA: undefined }, /with TLS: .*(self.signed|verify)/);
    await refused({ HANDBRAIN_NATS_CERT: undefined, HANDBRAIN_NATS_KEY: undefined }, /with TLS: .*certificate/);
    await refused({ HANDBRAIN_NATS_URL: urlFor('registry', mesh.nats.server.url) }, /with TLS: .*does not support/);
  });
});
