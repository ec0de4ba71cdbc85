export * from './access/audit-trail.js';
export * from './access/permissions.js';
export * from './access/policy.js';
export * from './access/quotas.js';
export * from './access/sign-in.js';
export * from './access/tokens.js';
export * from './access/visibility.js';

export * from './channels/channel-report.js';
export * from './channels/channels.js';

export * from './common/duration.js';
export * from './common/faults.js';
export * from './common/limits.js';
export * from './common/refusal.js';
export * from './common/room.js';
export * from './common/secrets.js';

export * from './context/artifacts.js';
export * from './context/memory.js';
export * from './context/spilled.js';

export * from './directory/audit.js';
export * from './directory/directory.js';
export * from './directory/fitness.js';
export * from './directory/listings.js';
export * from './directory/negotiation.js';
export type * from './directory/tools.js';

export * from './metrics/stats.js';
export * from './metrics/tallies.js';

export * from './stored/format.js';
export * from './stored/history.js';
export * from './stored/indexes.js';
export * from './stored/journal.js';
export * from './stored/pending-turns.js';
export * from './stored/record-fields.js';
export type * from './stored/records.js';
export * from './stored/stored-events.js';
export * from './stored/packing.js';
export * from './stored/writes.js';

export * from './tasks/events.js';
export * from './tasks/ids.js';
export * from './tasks/inbox.js';
export * from './tasks/overview.js';
export * from './tasks/push.js';
export type * from './tasks/session.js';
export * from './tasks/stop-conditions.js';
export * from './tasks/task-search.js';
export * from './tasks/task.js';
export * from './tasks/views.js';
export * from './tasks/why.js';

export * from './teams/plan.js';
export * from './teams/review.js';
export * from './teams/team-rules.js';

export * from './wire/commands.js';
export * from './wire/state-api.js';
export * from './wire/subjects.js';
export * from './wire/trace.js';
export * from './wire/workers.js';
