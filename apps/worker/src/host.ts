import type { Host } from '#execution';
import { artifactsOn, persist, type Mesh } from '#service';
import { traced } from '#telemetry/tracing';

/** The mesh, as a handler's execution sees it. */
export function hostOn(mesh: Mesh, tenant: string): Host {
  const { bus, signal, log } = mesh;
  return {
    send: (partition, given, wanted) => {
      // A claim comes before its turn's span.
      const command = given.type === 'claim' ? given : traced(given);
      return persist(
        // Only a result is worth a wait in the inbox.
        () => (command.type === 'end' ? bus.post(partition, command) : bus.ask(partition, command)),
        () => wanted() && !signal.aborted,
      );
    },
    artifacts: (wanted, taskId) => artifactsOn(mesh, tenant, () => wanted() && !signal.aborted, taskId),
    now: () => performance.now(),
    onFailure: (thrown, about) =>
      log.info({ ...about, thrown }, about.run_id ? 'A handler threw' : 'Outside work could not be canceled'),
  };
}
