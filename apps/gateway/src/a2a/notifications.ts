import type { Artifact, StreamResponse } from '@a2a-js/sdk';
import { A2A_LEGACY_PROTOCOL_VERSION } from '@a2a-js/sdk/compat/v0_3';
import { V03PushNotificationSerializer } from '@a2a-js/sdk/compat/v0_3/server';
import { V1PushNotificationSerializer } from '@a2a-js/sdk/server';
import { isSettled, type Overview, type Webhook } from '#contracts';
import type { Backend } from '../backend.js';
import type { Notification } from '../push/index.js';
import { fileArtifacts, storedFiles } from './files.js';
import { artifactUpdate, statusUpdate } from './payloads.js';
import { isInterrupted, standingIn, statusOf } from './status.js';
import { viewOf } from './view.js';

/** What tells a webhook how a task stands: as a stream would, or in 0.3 as the whole task. */
export async function notificationsOf(
  backend: Backend,
  { by, config }: Webhook,
  overview: Overview,
): Promise<Notification[]> {
  const { task } = overview;
  const audience = { backend, by, base: config.base };
  const status = statusOf(standingIn(overview));
  const hasEnded = isSettled(task.state);
  const version = hasEnded ? task.output?.version : undefined;
  const key = JSON.stringify([status.state, isInterrupted(status) && status.message?.messageId, version]);

  if (config.version === A2A_LEGACY_PROTOCOL_VERSION) {
    const render: Notification['render'] = async () =>
      new V03PushNotificationSerializer().serialize({
        payload: { $case: 'task', value: await viewOf(audience, overview, { historyLength: 0 }) },
      });
    return [{ key, render }];
  }
  const told = (name: string, make: () => StreamResponse | Promise<StreamResponse>): Notification => ({
    key: name,
    render: async () => new V1PushNotificationSerializer().serialize(await make()),
  });
  const view = await viewOf(audience, { ...overview, task: { ...task, artifacts: [] } }, { historyLength: 0 });
  const files = hasEnded || isInterrupted(status) ? storedFiles(task) : [];
  return [
    ...view.artifacts.map((one, i) => told(`${key} ${i}`, () => artifactUpdate(view, one))),
    ...files.map((file) =>
      told(file.ref, async () => artifactUpdate(view, (await fileArtifacts(audience, [file]))[0] as Artifact)),
    ),
    told(key, () => statusUpdate(task, view.status)),
  ];
}
