import { parseDuration, Refusal, withoutSecrets } from '#contracts';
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

/** An agent that names tool servers is given theirs when it is loaded. */
const NO_TOOLS: Context['tools'] = {
  list: () => Promise.resolve([]),
  call: (name) =>
    named(name, "A tool call's name", () => {
      throw new Refusal('invalid_request', `"${name}" calls a tool, and this agent names no server under "tools"`);
    }),
};

/** The `ctx` of an execution. It checks what the handler passes, and turns it into calls. */
export function contextFor(execution: Execution): Context {
  const { task, run, handoff, feedback } = execution.assignment;
  const next = numbering();
  return {
    task,
    run,
    handoff,
    feedback,
    get signal() {
      return execution.signal;
    },
    session: sessionFor(execution, next),
    artifacts: artifactsFor(execution, next),
    ...knowledgeFor(execution, next),
    ...peersFor(execution),
    step: stepFor(execution),
    tools: NO_TOOLS,
    delegate: (name: string, spec: ChildSpec, options?: DelegateOptions) =>
      named<never>(name, "A child's name", () => delegate(execution, name, spec, options)),
    ask: (name, options) => named(name, "A question's name", () => ask(execution, name, options)),
    authorize: (name, request) => named(name, "A request's name", () => authorize(execution, name, request)),

    sleep: (name, duration) =>
      named(name, "A sleep's name", () => execution.call({ kind: 'sleep', name, millis: parseDuration(duration) })),
    emit: (text: unknown) => execution.emit(withoutSecrets(String(text))),
  };
}
