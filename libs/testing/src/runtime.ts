import {
  ADMIN,
  historyCall,
  historyItem,
  isoTime,
  must,
  parseDuration,
  range,
  Refusal,
  sessionField,
  treeField,
  type Work,
} from '#contracts';
import type { Call, Command, Directory, Notice, ReplyTo } from '#contracts';
import { checkPolicy } from '#contracts/dto';
import { Conditions, decide, Dispatcher, MAX_TURNS, type Turn } from '#core';
import { copyOf, type Store } from './store.js';

/** The defaults of a mesh. */
const SETTINGS = { lease: parseDuration('15s'), sign_off_after: parseDuration('7d') };

/** Where the runtime's news goes. */
export interface Workers {
  offer: (work: { queue: string } & Pick<Work, 'turn_id' | 'cancel'>) => void;
  notify: (notice: Notice) => void;
}

/** The rules and the dispatcher, as one partition's owner drives them, on a clock that moves only when it is told. */
export class Runtime {
  now = Date.now();
  private readonly dispatcher = new Dispatcher(MAX_TURNS);

  constructor(
    private readonly store: Store,
    private directory: Directory,
    private readonly workers: Workers,
  ) {
    this.dispatcher.adopt(new Conditions([[ADMIN.tenant, directory]], this.now));
  }

  applyPolicy(file: unknown): void {
    const version = (this.directory.policy?.version ?? 0) + 1;
    const policy = { version, applied_at: isoTime(this.now), applied_by: ADMIN.user, policy: checkPolicy(file) };
    this.directory = { ...this.directory, policy };
  }

  /** Throws a refusal. */
  execute<C extends Command>(sent: C): ReplyTo<C> {
    const { store, dispatcher, workers } = this;
    const command: Command = copyOf(sent);
    if ('calls' in command) command.calls = command.calls.map((call) => this.lookUp(command.task_id, call));
    const world = { ...SETTINGS, now: this.now, directory: () => this.directory, gate: dispatcher };
    const decision = decide(store.facts(command.task_id), command, world);
    store.commit(command.task_id, decision);
    dispatcher.follow(0, decision);
    for (const { notice } of decision.notices) workers.notify(notice);
    for (const work of [...this.dispatch(), ...decision.cancellations]) workers.offer(work);
    if (decision.reply instanceof Refusal) throw decision.reply;
    return copyOf(decision.reply) as ReplyTo<C>;
  }

  /** With one partition, each bid for a user's line wins. */
  private dispatch(): Turn[] {
    const { dispatcher } = this;
    const { lines } = dispatcher;
    const offered = dispatcher.advance();
    for (const { partition, line } of lines.toBid.values()) lines.grant(lines.bidFor(partition, line)?.root_id ?? '');
    lines.toBid.clear();
    return [...offered, ...dispatcher.advance()];
  }

  private lookUp(taskId: string, call: Call): Call {
    if (call.kind === 'recall') return { ...call, value: [] };
    if (call.kind !== 'history') return call;
    const { session, tree } = this.store.facts(taskId);
    const { number } = must(tree, treeField.tree);
    const roots = range(Math.max(1, number - call.limit), number - 1).map((nth) =>
      must(session, sessionField.root(nth)),
    );
    return { ...call, ...historyCall(roots.map((root) => historyItem(this.store.tree(root), root))) };
  }
}
