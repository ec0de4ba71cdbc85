import { isSettled, type Question, type Reason, type ReviewRequest, type TaskEvent } from '#contracts';
import type { Task, TaskState } from '#sdk';
import { safeLine, safeText } from '../terminal/text.js';

/** Enough to fill a wide window, and small enough to keep for every task. */
const MAX_TEXT_LENGTH = 300;

/** One task as it is drawn. Its `name`, `agent` and `note` are safe to print. */
export interface Node {
  task_id: string;
  name: string;
  agent: string;
  state: TaskState;
  /** The latest word on it: a line of output, the error of a run, or the reason for its state. */
  note: string;
  questions: Question[];
  review?: ReviewRequest;
  halt?: Reason;
  parent?: Node;
  children: Node[];
}

const brief = (text: string): string => safeLine(text).slice(0, MAX_TEXT_LENGTH);

/** A task, or what is known of one that was just submitted. */
export type Top = Pick<Task, 'task_id'> & Partial<Task>;

export function nameOf(task: Top): string {
  return brief(task.name ?? task.capability ?? task.agent ?? task.team ?? task.task_id);
}

/** A task and its descendants, as far as their events have told. */
export class Tree {
  readonly top: Node;
  private readonly nodes = new Map<string, Node>();

  constructor(task: Top) {
    this.top = this.add(task.task_id, nameOf(task));
    this.top.agent = brief(task.executor ?? '');
    this.top.state = task.state ?? 'queued';
  }

  /** Returns the task that the event is about. */
  apply(event: TaskEvent): Node {
    const node = this.nodes.get(event.task_id) ?? this.adopt(event);
    switch (event.type) {
      case 'output':
        node.note = brief(safeText(event.text).trimEnd().split('\n').at(-1) ?? '') || node.note;
        break;
      case 'run.ended':
        if (event.error) node.note = brief(`run ${event.outcome}: ${event.error}`);
        break;
      case 'offer.refused':
        break;
      case 'review.requested':
        node.review = event;
        break;
      case 'question.asked':
        node.questions.push(event);
        break;
      case 'question.answered':
        node.questions = node.questions.filter(({ question_id }) => question_id !== event.question_id);
        break;
      default: {
        const over = isSettled(event.state) || event.state === 'submitted';
        if (over) node.questions = [];
        // A halt lies over the state that its root goes on from.
        if (event.state !== 'submitted' && event.state !== 'halted') node.review = undefined;
        node.halt = event.state === 'halted' ? event.reason : undefined;
        if (event.reason || over || node.state !== 'running') node.note = brief(event.reason?.message ?? '');
        if (event.agent_id) node.agent = brief(event.agent_id);
        node.state = event.state;
      }
    }
    return node;
  }

  /** After a gap, a task may turn up without the event that named it and its parent. */
  private adopt(event: TaskEvent): Node {
    const { name = event.task_id, parent_id = '' } = 'state' in event ? event : {};
    const node = this.add(event.task_id, brief(name));
    node.parent = this.nodes.get(parent_id) ?? this.top;
    node.parent.children.push(node);
    return node;
  }

  private add(task_id: string, name: string): Node {
    const node: Node = { task_id, name, agent: '', state: 'queued', note: '', questions: [], children: [] };
    this.nodes.set(task_id, node);
    return node;
  }
}

/** The node and all below it, each parent before its children. */
export function flatten(node: Node): Node[] {
  return [node, ...node.children.flatMap(flatten)];
}

/** Such as `part-1/check`. The top goes by its own name. */
export function pathOf(node: Node): string {
  return node.parent?.parent ? `${pathOf(node.parent)}/${node.name}` : node.name;
}
