import type { Load, Loaded } from '#contracts';
import { batched, type Mesh } from '#service';
import type { Committer } from './commands/committer.js';
import type { DirectoryCopy } from './directory-copy.js';
import type { Dispatch } from './dispatch/dispatch.js';
import type { Enter } from './commands/ledger.js';
import type { History } from './metrics/history.js';
import type { Outbox } from './commands/outbox.js';
import type { RuntimeSettings } from './settings.js';

/** What a runtime's partitions share. */
export interface Shared {
  mesh: Mesh;
  settings: RuntimeSettings;
  committer: Committer;
  directory: DirectoryCopy;
  dispatch: Dispatch;
  history: History;
  outbox: Outbox;
  load: (load: Load) => Promise<Loaded>;
  enter: Enter;
}

/** The requests to state that all partitions' commands share. */
export const sharedRequests = ({ bus }: Mesh): Pick<Shared, 'load' | 'enter'> => ({
  load: batched((loads) => bus.state('load', loads)),
  enter: batched((debits) => bus.state('debit', debits)),
});
