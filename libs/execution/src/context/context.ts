import { parseDuration, withoutSecrets } from '#contracts';
import type { ChildSpec, Context, DelegateOptions } from '#sdk';
import type { Execution } from '../execution.js';
import { artifactsFor } from './artifacts.js';
import { named, numbering } from './calls.js';
import { delegate } from './delegation.js';
import { knowledgeFor } from './knowledge.js';
import { peersFor } from './peers.js';
import { authorize } from './permissions.js';
import { ask } from './questions.js';
import { sessionFor } from './session.js';
import { stepFor } from './steps.js';
import { toolsFor } from './tools.js';

/** The `ctx` of an execution. It checks what the handler passes, and turns it into calls. */
export function contextFor(execution: Execution): Context {
  const { task, run, handoff, feedback, previous = null } = execution.assignment;
  const next = numbering();
  const step = stepFor(execution);
  return {
    task,
    run,
    handoff,
    feedback,
    previous,
    get signal() {
      return execution.signal;
    },
    session: sessionFor(execution, next),
    artifacts: artifactsFor(execution, next),
    ...knowledgeFor(execution, next),
    ...peersFor(execution),
    step,
    tools: toolsFor(execution, step, next),
    delegate: (name: string, spec: ChildSpec, options?: DelegateOptions) =>
      named<never>(name, "A child's name", () => delegate(execution, name, spec, options)),
    ask: (name, options) => named(name, "A question's name", () => ask(execution, name, options)),
    authorize: (name, request) => named(name, "A request's name", () => authorize(execution, name, request)),

    sleep: (name, duration) =>
      named(name, "A sleep's name", () => execution.call({ kind: 'sleep', name, millis: parseDuration(duration) })),
    emit: (text: unknown) => execution.emit(withoutSecrets(String(text))),
  };
}
