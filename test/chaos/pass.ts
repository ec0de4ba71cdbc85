import { setMaxListeners } from 'node:events';
import { existsSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import type { Project } from '../support/up.js';
import { Caller, type World } from './clients/caller.js';
import { Crowd } from './clients/crowd.js';
import { explain, readBack } from './clients/read-back.js';
import { QUOTAS } from './clients/scenarios.js';
import { patienceFor, strike } from './faults/nemesis.js';
import { emptyHistory, load, save, type History } from './history.js';
import type { Options } from './options.js';
import { Random } from './random.js';
import { Stage } from './stage/stage.js';

/** In tasks a second. The most leaves two cores room to recover. */
const RATES = { least: 5, most: 150 };

export const say = (text: string): void => console.error(`${new Date().toISOString()} ${text}`);

/** One run of the suite, from an empty folder to its history. */
export class Pass {
  private readonly history = emptyHistory();
  private readonly stage: Stage;
  private areFaultsOver = false;

  constructor(
    private readonly project: Project,
    private readonly options: Options,
  ) {
    const { seed, lease, timed } = options;
    this.history.setup.push({ seed, lease, timed, quotas: QUOTAS });
    this.stage = new Stage(project, lease, this.note);
  }

  async run(): Promise<void> {
    const { stage, project, history } = this;
    await stage.start();
    await this.play();
    say('Reading everything back');
    const world = this.worldUntil(AbortSignal.timeout(120_000 + 30 * history.submissions.length), 30_000);
    const reader = new Caller(world, stage.tokens.get('admin') as string);
    await readBack(world, reader);
    await writeFile(join(project.dir, 'why.json'), JSON.stringify(await explain(world, reader), null, 2));
  }

  /** Stops the mesh, and saves as much of the history as there is. */
  async end(): Promise<History> {
    const { stage, project, history } = this;
    await stage.stop();
    const log = join(project.dir, 'agents.jsonl');
    if (existsSync(log)) await load(log, history);
    await save(history, join(project.dir, 'history.jsonl'));
    return history;
  }

  private readonly note = (what: string): void => {
    say(what);
    this.history.surprises.push({ at: Date.now(), what });
  };

  private worldUntil(ended: AbortSignal, patience: number): World {
    setMaxListeners(0, ended);
    return { ports: this.stage.ports, patience, history: this.history, signal: ended };
  }

  private async play(): Promise<void> {
    const { lease, seed } = this.options;
    const givingUp = new AbortController();
    const crowd = new Crowd(this.worldUntil(givingUp.signal, Math.round(lease / 2)), this.stage.tokens, seed);
    const began = Date.now();
    let isSound = true;
    const loading = crowd.load(() => (isSound ? this.rate(crowd.tasks, began) : 0));
    isSound = await this.strikeAll(crowd);
    this.areFaultsOver = true;
    // The load ends by itself, unless nothing gets done any more.
    for (let before = -1; crowd.tasks > before;) {
      before = crowd.tasks;
      const drained = loading.then(() => Promise.all(crowd.open));
      if (await Promise.race([drained, delay(patienceFor(lease), false, { ref: false })])) break;
      say(`${crowd.tasks} tasks have ended, and ${crowd.open.size} clients wait`);
    }
    isSound = false;
    await loading;
    givingUp.abort();
    await Promise.all(crowd.open);
  }

  /** Spreads the tasks that are left over the time that the remaining faults are likely to take. */
  private rate(done: number, began: number): number {
    const { tasks, faults, lease } = this.options;
    if (this.areFaultsOver) return done < tasks ? RATES.most : 0;
    const struck = this.history.faults.length;
    const seconds = ((Date.now() - began + 2 * lease) / (struck + 1) / 1000) * (faults - struck + 1);
    return Math.min(Math.max((tasks - done) / seconds, RATES.least), RATES.most);
  }

  /** Ends at the first fault that the mesh does not get over. */
  private async strikeAll(crowd: Crowd): Promise<boolean> {
    const { seed, kinds, faults } = this.options;
    const deck = new Random(seed, 'faults').deal(kinds);
    for (let nth = 1; nth <= faults; nth++) {
      const kind = deck.next().value;
      say(`Fault ${nth} of ${faults}: ${kind.name} (${crowd.tasks} tasks have ended, ${crowd.open.size} clients wait)`);
      try {
        await strike(this.stage, crowd, kind, new Random(seed, `fault ${nth}`), this.history.faults);
      } catch (error) {
        this.note(`Fault ${nth}, ${kind.name}: ${String(error)}`);
        return false;
      }
    }
    return true;
  }
}
