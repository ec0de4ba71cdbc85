import fc from 'fast-check';
import { dueOf, isSettled, rootIds, rootOf } from '#contracts';
import type { Command, Move, RootSpec, TaskRecord, Team } from '#contracts';
import type { Decision } from '../index.js';
import { isLive } from './invariants.spec.support.js';
import { Runtime } from './runtime.spec.support.js';
import { agent, directoryOf, PERSON, SESSION, type Store } from './store.spec.support.js';
import { REVIEWERS, root, teams } from './teams.spec.support.js';
import { Workers, type Offer, type Stay } from './workers.spec.support.js';

/** What may happen next, and how often. */
const WEIGHTS = {
  work: 30,
  take: 6,
  'take twice': 3,
  deliver: 6,
  'lose reply': 4,
  'repeat recent': 6,
  'repeat any': 4,
  'lose work': 1,
  crash: 1,
  release: 2,
  expire: 3,
  reroute: 5,
  takeover: 3,
  suspend: 1,
  resume: 3,
  deploy: 4,
  reassign: 3,
  tick: 6,
  create: 2,
  answer: 6,
  cancel: 2,
  review: 5,
  'review child': 3,
  'send back': 3,
  'retry child': 2,
  'give away': 1,
  message: 1,
  raise: 8,
  'any move': 2,
  calm: 1,
};
type Happening = keyof typeof WEIGHTS;

const happening = fc.constantFrom(
  ...Object.entries(WEIGHTS).flatMap(([name, weight]) => Array.from({ length: weight }, () => name as Happening)),
);

/** Each happening has a number, which picks the task, message or worker that it befalls. */
export const scenario = fc.record({
  teams,
  roots: fc.array(root, { minLength: 1, maxLength: 3 }),
  script: fc.array(fc.tuple(fc.noBias(happening), fc.noBias(fc.nat(9999))), {
    minLength: 40,
    maxLength: 300,
    size: 'max',
  }),
});

const MOVES: Move[] = [{ type: 'accept' }, { type: 'retry' }, { type: 'rework', reason: 'Again' }];
const PICKY = agent('picky', { capabilities: ['work', 'rare'].map((name) => ({ name, evaluates: true })) });
const MAX_ROUNDS = 1000;

/** The broker, workers, clock and people around the rules, with all that can go wrong between them. */
export class Simulation {
  private readonly workers = new Workers();
  private readonly offers: Offer[] = [];
  private readonly runtime: Runtime;
  private readonly sent: Command[] = [];

  constructor(
    private readonly store: Store,
    private readonly roots: RootSpec[],
    teams: Team[],
    private readonly execute: (command: Command) => Decision,
  ) {
    store.directory = { ...directoryOf([...store.directory.agents, PICKY, ...REVIEWERS]), teams };
    this.runtime = new Runtime(store, this.offers);
    this.create(0);
  }

  play(what: Happening, pick: number): void {
    const { store, workers, offers, runtime } = this;
    const one = <T>(items: T[], act: (item: T) => unknown): void => {
      const item = items[pick % items.length];
      if (item !== undefined) act(item);
    };
    const tasks = store.tasks();
    const turns = tasks.flatMap(({ task_id, turn }) => (turn ? [{ task_id, turn_id: turn.turn_id }] : []));
    const pull = (): Offer[] => offers.splice(pick % offers.length, 1);
    const take = (offer: Offer): void => workers.take(offer, `w${pick % 3}`);
    store.now += pick % 3;

    const happenings: Record<Happening, () => void> = {
      work: () => {
        pull().forEach(take);
        workers.stays.filter((_, i) => (pick >> i) % 4 > 0).forEach((stay) => this.deliver(stay));
      },
      take: () => pull().forEach(take),
      'take twice': () => one(offers, take),
      deliver: () => one(workers.stays, (stay) => this.deliver(stay)),
      'lose reply': () => one(workers.stays, ({ request }) => this.send(request)),
      'repeat recent': () => one(this.sent.slice(-8), (command) => this.send(command)),
      'repeat any': () => one(this.sent, (command) => this.send(command)),
      'lose work': pull,
      crash: () =>
        one(workers.stays, (stay) => {
          // Its last request may still arrive, much later.
          this.sent.push(stay.request);
          workers.drop(stay);
        }),
      release: () => one(workers.stays, (stay) => (stay.leaving = true)),
      expire: () => one(turns, (turn) => this.send({ type: 'expire', ...turn })),
      reroute: () => one(turns, (turn) => this.send({ type: 'reroute', ...turn })),
      takeover: () => runtime.takeOver(),
      suspend: () =>
        runtime.adopt({ suspensions: [{ key: pick % 2 ? PERSON : { session_id: SESSION }, until: null }] }),
      resume: () => runtime.adopt({ suspensions: [] }),
      deploy: () => {
        const older = store.directory.agents.filter(({ agent_id }) => agent_id === 'a');
        const kept = older.map((entry, i) => ({ ...entry, online: (pick >> i) % 4 > 0 }));
        const latest = agent('a', { version: `v${older.length}`, since: older.length });
        const maintenance = pick % 5 === 0 ? 'For now' : undefined;
        runtime.adopt({
          agents: [...kept, latest, agent('b', { online: pick % 2 > 0 }), { ...PICKY, maintenance }, ...REVIEWERS],
        });
      },
      reassign: () => one(tasks.filter(isLive), ({ task_id }) => this.move(task_id, { type: 'reassign' })),
      tick: () => {
        store.now += pick % 4000;
        this.tick(pick % 2 ? store.now : Infinity);
      },
      create: () => this.create(pick % this.roots.length),
      answer: () =>
        one(questionsOf(tasks), ({ task_id, question_id }) => {
          const answer = pick % 7 < 4 ? 'not a boolean' : true;
          this.move(pick % 5 < 2 ? rootOf(task_id) : task_id, { type: 'answer', question_id, answer });
        }),
      cancel: () => one(tasks.filter(isOpen), ({ task_id }) => this.move(task_id, { type: 'cancel' })),
      review: () =>
        one(tasks.filter(awaitsPerson), ({ task_id, state }) => {
          if (state === 'failed') this.move(task_id, { type: 'retry' });
          else this.move(task_id, pick % 5 === 0 ? { type: 'accept' } : { type: 'rework', reason: 'Again' });
        }),
      'review child': () =>
        one(
          tasks.filter(({ review }) => review),
          ({ task_id, version }) =>
            this.move(task_id, pick % 3 ? { type: 'accept', version } : { type: 'rework', reason: 'Again', version }),
        ),
      'send back': () =>
        one(
          tasks.filter(({ state }) => state === 'accepted'),
          ({ task_id }) => this.move(task_id, { type: 'rework', reason: 'Wrong after all' }),
        ),
      'retry child': () =>
        one(
          tasks.filter(({ state }) => state === 'failed' || state === 'rejected'),
          ({ task_id }) => this.move(task_id, pick % 3 ? { type: 'retry' } : { type: 'reassign', agent: 'b' }),
        ),
      'give away': () =>
        one(tasks.filter(isOpen), ({ task_id }) =>
          this.move(task_id, { type: 'reassign', agent: pick % 2 ? 'b' : 'picky' }),
        ),
      message: () => one(tasks, ({ task_id }) => this.move(task_id, { type: 'message', data: 'Hello' })),
      raise: () =>
        one(
          tasks.filter(({ halt }) => halt),
          (root) => this.resume(root, pick % 3),
        ),
      'any move': () => one(tasks, ({ task_id }) => this.move(task_id, MOVES[(pick >> 6) % 4] ?? { type: 'cancel' })),
      calm: () => this.calm(),
    };
    happenings[what]();
  }

  /** Faults stop. The runtime makes good what was lost, once, and then everyone behaves until nothing is left to do. */
  calm(): void {
    const { store, workers, offers } = this;
    const agents = store.directory.agents.map((entry) => ({ ...entry, online: true, maintenance: undefined }));
    this.runtime.adopt({ agents, suspensions: [] });
    this.runtime.offerAgain();
    for (const { task_id, turn } of store.tasks()) {
      if (turn?.claim && !workers.stays.some((stay) => stay.claim.claim_id === turn.claim?.claim_id))
        this.send({ type: 'expire', task_id, turn_id: turn.turn_id });
    }
    for (let round = 0, sent = -1; sent < this.sent.length; round++) {
      if (round > MAX_ROUNDS) throw new Error('The work never ends');
      sent = this.sent.length;
      store.now += 1000;
      for (const offer of offers.splice(0)) workers.take(offer, 'w0');
      for (const stay of workers.stays) this.deliver(stay);
      if (sent < this.sent.length) continue;
      store.now += 60_000;
      const tasks = store.tasks();
      for (const task of tasks) {
        if (task.halt) this.resume(task, 20);
        if (task.review && (task.review.due === undefined || task.version > 1))
          this.move(task.task_id, { type: 'accept' });
        if (task.receives?.length) this.move(task.task_id, { type: 'message', data: 'Go on' });
      }
      for (const { task_id, question_id } of questionsOf(tasks).filter(({ due }) => due === undefined))
        this.move(task_id, { type: 'answer', question_id, answer: true });
      this.tick(store.now);
    }
    const stuck = store.tasks().filter(isOpen);
    if (stuck.length > 0) throw new Error(`Nothing is left to do, yet tasks are open: ${JSON.stringify(stuck)}`);
  }

  private tick(until: number): void {
    for (const task of this.store.tasks())
      if (dueOf(task) < Infinity && dueOf(task) <= until) this.send({ type: 'tick', task_id: task.task_id });
  }

  /** Multiplies the limit that tripped, which may be too little, and never lowers it. */
  private resume({ task_id, halt }: TaskRecord, times: number): void {
    if (!halt) return;
    const { code, limit = 0, actual = 0 } = halt.reason;
    const amount = Math.max(limit, Math.ceil(actual * times));
    const raised = code === 'budget' || code === 'deadline' ? `${amount + times * 60_000}ms` : amount;
    this.move(task_id, { type: 'resume', stop_conditions: { [code]: raised } });
  }

  private create(nth: number): void {
    const spec = this.roots[nth];
    if (spec) this.send({ type: 'create', ...rootIds(PERSON, SESSION, `${nth}`), by: PERSON, spec, digest: `${nth}` });
  }

  private move(task_id: string, move: Move): void {
    this.send({ ...move, task_id, by: PERSON, message_id: `m${this.sent.length}` });
  }

  private deliver(stay: Stay): void {
    this.workers.hear(stay, this.send(stay.request));
  }

  private send(command: Command): unknown {
    this.sent.push(command);
    const decision = this.execute(command);
    this.runtime.follow(decision);
    return decision.reply;
  }
}

const isOpen = ({ state }: TaskRecord): boolean => !isSettled(state);
const awaitsPerson = ({ link, state }: TaskRecord): boolean =>
  !link && ['completed', 'failed', 'rejected'].includes(state);

function questionsOf(tasks: TaskRecord[]): { task_id: string; question_id: string; due?: number }[] {
  return tasks.flatMap(({ task_id, questions = [] }) =>
    questions.map(({ question_id, due }) => ({ task_id, question_id, due })),
  );
}
