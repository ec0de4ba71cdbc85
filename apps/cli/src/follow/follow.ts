import type { Question, ReviewRequest } from '#contracts';
import type { Client, RootSpec, SessionEvent, Task } from '#sdk';
import { answerCommand, questionText, reviewText, settlingCommands } from '../terminal/hints.js';
import { isTerminal } from '../terminal/style.js';
import { safeLine } from '../terminal/text.js';
import { Tree, type Top } from './tree.js';
import { connectionText, liveView, plainView, type View } from './views.js';

export interface FollowOptions {
  /** The default is stdout. */
  output?: NodeJS.WriteStream;
  /** The `--data` for the commands that are shown. */
  data?: string;
  /** Stops following, by throwing its reason. The task goes on. */
  signal?: AbortSignal;
}

interface StartOptions extends FollowOptions {
  idempotency_key: string;
  onStart: (taskId: string) => void;
}

function viewOf(top: Top, { output = process.stdout, data }: FollowOptions): View {
  return (isTerminal(output) ? liveView : plainView)(new Tree(top), output, data);
}

function show(view: View, event: SessionEvent): void {
  if (event.type === 'gap') view.gap(`Some events are missing: ${safeLine(event.detail)}`);
  else view.event(event);
}

/** Shows a task's tree until the task settles: live on a terminal, and as plain lines anywhere else. */
export async function follow(client: Client, taskId: string, options: FollowOptions = {}): Promise<Task> {
  const { signal } = options;
  const view = viewOf(await client.get(taskId, { signal }), options);
  try {
    for await (const event of client.watch(taskId, { signal, onConnection: view.connection })) {
      show(view, event);
      if (event.type !== 'gap' && event.task && !event.task.output?.spilled) return event.task;
    }
    return await client.get(taskId, { signal });
  } finally {
    view.close();
  }
}

/** Starts a task, and shows what its team's transport tells: its tree or, without events, only what needs a person. */
export async function startAndFollow(client: Client, spec: RootSpec, options: StartOptions): Promise<Task> {
  const { output = process.stdout, data, signal, idempotency_key, onStart } = options;
  let view: View | undefined;
  const say = (text: string): void => void output.write(`${text}\n`);
  const onEvent = (event: SessionEvent): void => {
    if (event.type !== 'gap') view ??= viewOf({ ...spec, task_id: event.task_id }, options);
    if (view) show(view, event);
  };
  const onQuestion = (question: Question): void => {
    if (!view) say(`? ${questionText(question)}\n  ${answerCommand(question, data)}`);
  };
  const onReview = (review: ReviewRequest & { task_id: string }): void => {
    const commands = settlingCommands({ ...review, kind: 'review' }, data);
    if (!view) say([`? ${review.task_id}: ${reviewText(review)}`, ...commands].join('\n  '));
  };
  const onConnection = (connected: boolean): void =>
    view ? view.connection(connected) : say(connectionText(connected));
  try {
    return await client.run(spec, { idempotency_key, signal, onStart, onEvent, onQuestion, onReview, onConnection });
  } finally {
    view?.close();
  }
}
