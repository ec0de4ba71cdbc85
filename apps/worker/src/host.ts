import type { Host } from '#execution';
import { artifactsOn, persist, type Mesh } from '#service';

/** The mesh, as a handler's execution sees it. */
export function hostOn(mesh: Mesh, tenant: string): Host {
  const { bus, signal, log } = mesh;
  return {
    send: (partition, command, wanted) =>
      persist(
        // Only a result is worth a wait in the inbox.
        () => (command.type === 'end' ? bus.post(partition, command) : bus.ask(partition, command)),
        () => wanted() && !signal.aborted,
      ),
    artifacts: (wanted, taskId) => artifactsOn(mesh, tenant, () => wanted() && !signal.aborted, taskId),
    now: () => performance.now(),
    onFailure: (err, run) => log.info({ err, ...run }, 'A run failed'),
  };
}
