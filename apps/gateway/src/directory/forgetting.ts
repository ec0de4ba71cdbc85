import { Refusal, type Task, type TaskState } from '#contracts';
import type { Bearer } from '#contracts';
import type { Backend } from '../backend.js';

const AT_WORK: TaskState[] = ['queued', 'running', 'waiting', 'input_required', 'auth_required'];

/** Refuses to forget what a task could not go on without: the version of its run, or the last of its agent. */
export async function assertUnneeded(backend: Backend, by: Bearer, agent: string, version: string): Promise<void> {
  const versions = (await backend.state('directory', { tenant: by.tenant })).agents.filter(
    ({ agent_id }) => agent_id === agent,
  );
  const isLast = versions.every((entry) => entry.version === version);
  const needs = ({ runs }: Task): boolean =>
    runs.some((run) => isLast || (run.agent_version === version && !run.outcome));
  for (const state of AT_WORK) {
    let cursor: string | undefined;
    do {
      const page = await backend.state('list', { by, filter: { agent, state }, limit: 500, cursor });
      const task = page.items.find(needs);
      if (task) {
        const way = isLast ? 'Let it end, or cancel it.' : 'Move its run, or let it end.';
        throw new Refusal(
          'forbidden_move',
          `Task ${task.task_id} still needs version ${version} of "${agent}". ${way}`,
        );
      }
      cursor = page.next_cursor ?? undefined;
    } while (cursor);
  }
}
