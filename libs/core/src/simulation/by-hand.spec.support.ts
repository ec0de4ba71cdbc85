import { must, Refusal, rootIds, taskView, treeField } from '#contracts';
import type { Call, ChildSpec, Command, ContextPackage, Ending, EndCommand, Entry, Grant } from '#contracts';
import type { DirectoryEntry, Team } from '#contracts';
import type { Move, RespondCommand, RootSpec, Task, Verdict } from '#contracts';
import { directoryOf, PERSON, SESSION, Store } from './store.spec.support.js';

export const delegation = (name: string, task: ChildSpec = {}): Call => ({
  kind: 'delegate',
  name,
  task: { capability: 'work', ...task },
  digest: JSON.stringify(task),
});

export const acceptance = (name: string, nth = 0): Call => ({ kind: 'accept', name, nth });
export const rework = (name: string, nth = 1): Call => ({ kind: 'rework', name, nth, reason: 'Too vague' });

/** For examples, which play the people and the worker themselves. A refusal is thrown. */
export class ByHand extends Store {
  private sent = 0;

  view(taskId: string): Task {
    return taskView(this.facts(taskId).tree, taskId);
  }

  child(parentId: string, name: string): string {
    return must(this.facts(parentId).tree, treeField.name(parentId, name)).task_id ?? '';
  }

  lastAnswer(taskId: string): Entry {
    return must(this.facts(taskId).tree, treeField.entry(taskId, this.task(taskId).journal.length));
  }

  /** Has the runtime look again at where the task's turn waits. */
  reroute(task_id: string): Task {
    this.send({ type: 'reroute', task_id, turn_id: this.task(task_id).turn?.turn_id ?? '' });
    return this.view(task_id);
  }

  create(spec: RootSpec = { capability: 'work' }): string {
    const ids = rootIds(PERSON, SESSION, `${this.sent}`);
    this.send({ type: 'create', ...ids, by: PERSON, spec });
    return ids.task_id;
  }

  move(task_id: string, move: Move): Task {
    return this.send({ ...move, task_id, by: PERSON, message_id: `m${this.sent}` }) as Task;
  }

  claim(task_id: string): Grant {
    const { turn_id = '', queue = '' } = this.task(task_id).turn ?? {};
    return this.send({ type: 'claim', task_id, turn_id, queue, worker: 'w', claim_id: turn_id }) as Grant;
  }

  /** Claims the task's offer, and answers it. */
  respond(task_id: string, verdict: Verdict, parts?: RespondCommand['parts']): void {
    if (!this.claim(task_id).offer) throw new Error(`Task ${task_id} is not on offer`);
    this.send({
      type: 'respond',
      task_id,
      turn_id: this.task(task_id).turn?.turn_id ?? '',
      worker: 'w',
      verdict,
      parts,
    });
  }

  /** Makes one call in a turn that is handed back, and gives its answer. */
  call(taskId: string, call: Call): Entry {
    this.turn(taskId, [call], { as: 'released' });
    return this.lastAnswer(taskId);
  }

  /** What a worker that has read the whole journal would send. */
  progress(task_id: string, calls: Call[]): Omit<EndCommand, 'type' | 'ending'> {
    const { turn, journal } = this.task(task_id);
    return { task_id, turn_id: turn?.turn_id ?? '', worker: 'w', calls, seen: journal.length, reached: journal.length };
  }

  /** A whole turn. */
  turn(taskId: string, calls: Call[], ending: Ending = { as: 'suspended' }): void {
    this.claim(taskId);
    this.send({ type: 'end', ...this.progress(taskId, calls), ending });
  }

  submit(taskId: string, result: ContextPackage = { result: 'Done' }): void {
    this.turn(taskId, [], { as: 'submitted', package: result });
  }

  send(command: Command): unknown {
    this.sent += 1;
    const { reply } = this.execute(command);
    if (reply instanceof Refusal) throw reply;
    return reply;
  }
}

export function meshOf(agents: DirectoryEntry[], teams: Team[] = []): ByHand {
  const mesh = new ByHand();
  mesh.directory = { ...directoryOf(agents), teams };
  return mesh;
}
