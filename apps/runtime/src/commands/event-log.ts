import { idsOfTurn, MAX_NAME_LENGTH, sessionField, traceIds, traceIn, treeField } from '#contracts';
import type { Command, EventRecord, Records } from '#contracts';
import type { Decision, Facts, TaskChange } from '#core';
import type { About, Logger } from '#telemetry';

const TROUBLES: Partial<Record<string, string>> = {
  failed: 'A run failed',
  lost: 'A run was lost',
  'task.failed': 'A task failed',
  'task.rejected': 'A task was rejected',
  'task.halted': 'A task was halted',
};

/** Codes and names only. A reason's message, a question and an error's text may all quote a payload. */
function fieldsOf(event: EventRecord, tree: Records, change?: TaskChange): object {
  const { type, task_id, run_id, turn_id } = event;
  // The tree may have moved on while this was committed.
  const task = change?.after ?? tree.get(treeField.task(task_id));
  const trace = tree.get(treeField.trace(task_id));
  return {
    event: type,
    task_id,
    run_id,
    turn_id,
    parent_id: task?.link?.parent_id,
    agent_id: ('agent_id' in event ? event.agent_id : undefined) ?? task?.route?.agent_id,
    worker: (task?.turn?.claim ?? change?.before?.turn?.claim)?.worker,
    reason: 'reason' in event ? event.reason?.code : undefined,
    outcome: 'outcome' in event ? event.outcome : undefined,
    trace_id: trace && traceIds(trace.parent).trace_id,
  };
}

/** Tells of committed events: of trouble as a warning, and of every other step in a task's life at debug. */
export function logEvents(log: Logger, { session, tree }: Facts, command: Command, { events, tasks }: Decision): void {
  let changes: Map<string, TaskChange> | undefined;
  for (const event of events) {
    if (event.type === 'output') continue;
    const trouble = TROUBLES[event.type === 'run.ended' ? event.outcome : event.type];
    const level = trouble ? 'warn' : 'debug';
    if (!log.isLevelEnabled(level)) continue;
    changes ??= new Map(tasks.map((change) => [change.after.task_id, change]));
    const { tenant, session_id } = session.get(sessionField.session) ?? {};
    const isOwnEnd = command.type === 'end' && command.task_id === event.task_id;
    const failure = isOwnEnd && command.ending.as === 'failed' ? command.ending.error : undefined;
    const thrown = trouble && failure;
    log[level](
      { ...fieldsOf(event, tree, changes.get(event.task_id)), session_id, tenant, thrown },
      trouble ?? 'A task moved on',
    );
  }
}

const idIn = (value: unknown): string | undefined =>
  typeof value === 'string' ? value.slice(0, MAX_NAME_LENGTH) : undefined;

/** For a command that could not be decided, and so may be anything. */
export function aboutCommand(command: unknown): About & { command?: string } {
  const { type, task_id, turn_id, session_id, trace } = Object(command) as Record<string, unknown>;
  const [turn, context] = [idIn(turn_id), traceIn(trace)];
  return {
    command: idIn(type),
    task_id: idIn(task_id),
    run_id: turn && idsOfTurn(turn).run_id,
    session_id: idIn(session_id),
    ...(context && traceIds(context)),
  };
}
