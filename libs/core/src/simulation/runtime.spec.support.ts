import { index, indexEntries, rootOf, unpackTurn, type Directory } from '#contracts';
import { Conditions, Dispatcher, type Decision } from '../index.js';
import { PERSON, type Store } from './store.spec.support.js';
import type { Offer } from './workers.spec.support.js';

/** The dispatcher as a runtime drives it. After each change it is checked against what the store holds. */
export class Runtime {
  private dispatcher!: Dispatcher;

  constructor(
    private readonly store: Store,
    private readonly offers: Offer[],
  ) {
    this.takeOver();
  }

  /** A new owner knows only the indexes. The offers of the last one stay in the broker. */
  takeOver(): void {
    const { store } = this;
    const tasks = store.tasks();
    const members = tasks.flatMap((task) => indexEntries(store.facts(task.task_id).tree, task).get(index.turns) ?? []);
    const isClaimed = (turnId: string): boolean => tasks.some(({ turn }) => turn?.claim && turn.turn_id === turnId);
    store.gate = this.dispatcher = new Dispatcher(100);
    this.dispatcher.restore(0, members.sort().map(unpackTurn), isClaimed);
    this.adopt({});
  }

  adopt(change: Partial<Directory>): void {
    const { store } = this;
    store.directory = { ...store.directory, ...change };
    this.dispatcher.adopt(new Conditions([[PERSON.tenant, store.directory]], store.now));
    this.advance();
  }

  follow(decision: Decision): void {
    this.dispatcher.follow(0, decision);
    this.advance();
  }

  offerAgain(): void {
    this.offers.push(...this.dispatcher.pacing.offered());
  }

  private advance(): void {
    this.offers.push(...this.dispatcher.advance());
    const known = [...this.dispatcher.turns.values()];
    const stored = this.store.tasks().flatMap(({ turn }) => turn ?? []);
    const out = known.filter(({ stage }) => stage === 'offered' || stage === 'claimed');
    const rules = {
      'the dispatcher knows each stored turn, and whether it is claimed':
        known.length === stored.length &&
        stored.every(({ turn_id, queue, claim }) => {
          const turn = this.dispatcher.turns.get(turn_id);
          return turn?.queue === queue && (turn.stage === 'claimed') === (claim !== undefined);
        }),
      'a session runs one tree at a time': new Set(out.map(({ turn_id }) => rootOf(turn_id))).size <= 1,
      'a tree stays within max_parallel': out.every(({ max_parallel }) => out.length <= max_parallel),
      'some turn is out, unless all are set aside': out.length > 0 || known.every(({ stage }) => stage === 'aside'),
    };
    for (const [rule, holds] of Object.entries(rules))
      if (!holds) throw new Error(`Broken: ${rule}\n${JSON.stringify(known)}`);
  }
}
