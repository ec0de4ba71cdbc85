import { must, Refusal, traceIds, traceIn, treeField } from '#contracts';
import type { Command, Grant, Records, TaskRecord, TaskTrace, TraceContext, Traced } from '#contracts';
import type { Decision, TaskChange } from '#core';
import { spans, tracer, type Span } from '#telemetry/tracing';

/** Of a leader's many children, a turn links to the last few that came back. */
const MAX_CAUSES = 16;

/** A span that takes no time, as what it stands for may take days. */
function mark(plan: ReturnType<typeof spans.timer>, parent: TraceContext): TraceContext {
  const span = tracer?.begin({ ...plan, parent });
  span?.end();
  return span?.trace ?? parent;
}

/** Keeps with each task where its turns belong in a trace. It works on what was decided, so the rules know nothing of it. */
class Traces {
  readonly changed = new Map<string, TaskTrace>();
  private cause?: TraceContext;

  constructor(
    private readonly tree: Records,
    private readonly decision: Decision,
    private readonly command: Command,
    cause?: TraceContext,
  ) {
    const own = this.of(command.task_id)?.parent;
    // A worker is not trusted to move a task into another trace.
    const isAstray = 'worker' in command && own && cause && traceIds(own).trace_id !== traceIds(cause).trace_id;
    this.cause = isAstray ? undefined : cause;
  }

  of(taskId: string): TaskTrace | undefined {
    const field = treeField.trace(taskId);
    return this.changed.get(field) ?? this.tree.get(field);
  }

  follow(change: TaskChange): void {
    const { before, after } = change;
    const known = this.of(after.task_id);
    let trace = known ?? this.inheritedBy(after);
    if (!trace) return;
    const team = this.teamGiven(change);
    if (team) trace = { ...trace, parent: mark(spans.team(team, after.task_id, this.head.session_id), trace.parent) };
    if (before) trace = this.withLinks(trace, before, after);
    if (trace !== known) this.changed.set(treeField.trace(after.task_id), trace);
  }

  private get head(): { session_id: string; team?: { name: string } } {
    return this.tree.get(treeField.tree) ?? must(this.decision.tree as Records, treeField.tree);
  }

  /** A child goes under the turn that made it. */
  private inheritedBy({ link }: TaskRecord): TaskTrace | undefined {
    const isByParent = 'worker' in this.command && this.command.task_id === link?.parent_id;
    const above = link && this.of(link.parent_id)?.parent;
    const parent = isByParent ? (this.cause ?? above) : (above ?? this.cause);
    return parent && { parent };
  }

  private teamGiven({ before, after }: TaskChange): string | undefined {
    if (!after.link) return before ? undefined : this.head.team?.name;
    return after.team?.task_id === after.task_id && before?.team?.task_id !== after.task_id
      ? after.team.name
      : undefined;
  }

  private withLinks(trace: TaskTrace, before: TaskRecord, after: TaskRecord): TaskTrace {
    const { command } = this;
    if ('worker' in command && command.task_id === after.task_id) {
      if (command.type === 'claim') return trace.woken_by ? { ...trace, woken_by: undefined } : trace;
      const isItsTurn = before.turn?.turn_id === command.turn_id && before.turn.claim?.worker === command.worker;
      const previous = (isItsTurn && this.cause?.traceparent) || trace.previous;
      return previous === trace.previous ? trace : { ...trace, previous };
    }
    const hasNews = after.journal.length > before.journal.length || after.turns > before.turns;
    if (hasNews && command.type === 'tick') this.cause ??= mark(spans.timer(command.task_id), trace.parent);
    if (!hasNews || !this.cause) return trace;
    const others = trace.woken_by?.filter((cause) => cause !== this.cause?.traceparent) ?? [];
    return { ...trace, woken_by: [...others, this.cause.traceparent].slice(-MAX_CAUSES) };
  }
}

/** The decision, with what it comes to for traces. `cause` is the span that the command stands for. */
export function withTraces(decision: Decision, tree: Records, command: Command, cause?: TraceContext): Decision {
  const traces = new Traces(tree, decision, command, cause);
  const trace = traces.of(command.task_id);
  for (const change of decision.tasks) traces.follow(change);
  const isGranted = command.type === 'claim' && !(decision.reply instanceof Refusal);
  return {
    ...decision,
    tree: traces.changed.size > 0 ? new Map([...decision.tree, ...traces.changed]) : decision.tree,
    reply: isGranted ? { ...(decision.reply as Grant), trace } : decision.reply,
  };
}

/**
 * The consumer's span for a command, and the span that the command stands for. A worker's stands for its turn, and its
 * claim and its many reports get no span.
 */
export function receipt(
  channel: 'commands' | 'inbox',
  command: Command,
  { trace }: Traced,
): { span?: Span; cause?: TraceContext } {
  if (!tracer) return {};
  const sender = traceIn(trace);
  const isWorkers = 'worker' in command;
  if (isWorkers && (!sender || command.type === 'claim' || command.type === 'report')) return { cause: sender };
  const span = tracer.begin({ ...spans.process(channel, command), parent: sender ?? null });
  return { span, cause: isWorkers ? sender : span.trace };
}
