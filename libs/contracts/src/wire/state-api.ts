import type { AuditTrailApi } from '../access/audit-trail.js';
import type { Audit } from '../directory/audit.js';
import type { ChannelKey, Rate, Suspension } from '../channels/channels.js';
import type { Declaration, Directory, Team, WorkerListing } from '../directory/directory.js';
import type { EventRecord } from '../tasks/events.js';
import type { Bearer } from '../tasks/ids.js';
import type { InboxFilter, InboxItem } from '../tasks/inbox.js';
import type { TaskLog } from '../stored/journal.js';
import type { MemoryApi } from '../context/memory.js';
import type { OverviewApi } from '../tasks/overview.js';
import type { PolicyApi } from '../access/policy.js';
import type { PushApi } from '../tasks/push.js';
import type { QuotasApi } from '../access/quotas.js';
import type { Span } from '../stored/records.js';
import type { Session } from '../tasks/session.js';
import type { SignInApi } from '../access/sign-in.js';
import type { StatsApi } from '../metrics/tallies.js';
import type { TaskSearch, TaskSummary, TreeNode } from '../tasks/task-search.js';
import type { Package, Page, Task } from '../tasks/task.js';
import type { TokensApi } from '../access/tokens.js';
import type { Ownership } from '../access/visibility.js';

/** Applied whole or not at all, and only for the partition's current owner. */
export interface Commit {
  partition: number;
  epoch: number;
  /** Counts from 1 in each epoch, so that a commit can be sent again safely. */
  number: number;
  /** As `encodeWrites` gives them. */
  writes: string;
  /** The writes go on in the next commit, and none is applied before the last has come. */
  more: boolean;
}

export interface Load {
  kind: 'session' | 'tree';
  id: string;
  cursor?: string;
}

export interface Loaded {
  fields: [field: string, json: string][];
  /** Set while more remains. */
  cursor?: string;
}

/** A task as one caller asks for it. What they may not see looks missing. */
export interface TaskRef {
  by: Bearer;
  task_id: string;
}

/** A task, and what the gateway needs to follow it. */
export interface Snapshot {
  task: Task;
  /** The session's last event before the tree began. */
  after: number;
  /** The event that announced the task's state. */
  event: number;
  /** Whether anything in the tree waits for a person. */
  needs_person: boolean;
}

export interface StoredEvents {
  /** The lifecycle events in the range. The other numbers belong to output, which only the broker keeps. */
  events: EventRecord[];
  /** The spans that start in or before the range, and whose trees have been removed. The last may end after it. */
  removed: Span[];
  /** The end of the range that was read. */
  through: number;
  /** The number and time of the session's last event. */
  last: number;
  last_at: number;
}

export interface Registration {
  worker: string;
  tenant: string;
  environment: string;
  /** Each with how many of its turns the worker runs at once, and how many it is running. */
  agents: { declaration: Declaration; slots: number; busy: number }[];
  /** How long the worker counts as online. With 0 it leaves. */
  ttl: number;
}

/** What an operator can order for an agent, in all its environments. */
export type AgentOrder = { tenant: string; agent_id: string } & (
  | { order: 'maintain'; reason: string }
  | { order: 'resume' }
  /** Withdraws every other version that is known now. */
  | { order: 'use'; version: string }
  | { order: 'forget'; version: string }
);

/** Asks to start some of one user's roots. Each bucket must have a permit for each. */
export interface PermitRequest {
  tenant: string;
  buckets: { name: string; limit: number; millis: number }[];
  wanted: number;
}

export interface Permits {
  granted: number;
  /** If none was, how many milliseconds until one may be. */
  wait: number;
}

/** The tree that a partition has next in a line that spans partitions, or null if it has none. */
export interface Bid {
  partition: number;
  epoch: number;
  line: string;
  tree: { root_id: string; since: number } | null;
}

/** The state service's requests. Those that take a list are the hot ones, which callers batch. */
export interface StateApi
  extends AuditTrailApi, MemoryApi, OverviewApi, PolicyApi, PushApi, QuotasApi, SignInApi, StatsApi, TokensApi {
  mesh: (request: object) => { partitions: number; owned: number };
  /** Renews what the instance holds, takes what is free of its share, and gives up the rest. `stored` counts its commits. */
  lease: (request: { instance: string; ttl: number; held: [partition: number, epoch: number, stored: number][] }) => {
    held: [partition: number, epoch: number][];
  };
  /** For each commit, whether it is on disk. If not, the partition has another owner. */
  commit: (request: Commit[]) => boolean[];
  load: (request: Load[]) => Loaded[];
  /** The members of an index between two bounds, both excluded, in order. */
  scan: (request: { partition: number; index: string; after?: string; before?: string; limit: number }) => string[];
  snapshots: (request: TaskRef[]) => (Snapshot | null)[];
  list: (request: { by: Bearer; filter: TaskSearch; limit: number; cursor?: string }) => Page<Task>;
  summaries: (request: In<'list'>) => Page<TaskSummary>;
  /** A tree's tasks from one place in it on, and the last of its events that they all reflect. */
  nodes: (request: TaskRef & { from: number }) => Page<TreeNode> & { last: number };
  inbox: (request: { by: Bearer; filter: InboxFilter; limit: number; cursor?: string }) => Page<InboxItem>;
  package: (request: TaskRef & { version?: number }) => Package;
  log: (request: TaskRef & { after: number }) => TaskLog;
  /** With `before`, the history ends before the root of that number. With `by`, it is what that caller may see. */
  session: (request: { key: string; by?: Bearer; limit: number; before?: number }) => Session | null;
  events: (request: { key: string; by?: Bearer; after: number }) => StoredEvents;
  /** Whose each session is, by its key. */
  sessionOwners: (request: string[]) => (Ownership | null)[];
  /** Answers whether the directory changed, and for each agent whether it holds another worker's declaration. */
  register: (request: Registration) => { changed: boolean; superseded: boolean[] };
  /** Takes offline the workers that have not registered in time, and answers whether there were any. */
  expireWorkers: (request: object) => boolean;
  putTeam: (request: { tenant: string; team: Team }) => null;
  /** Replaces all of the tenant's rates. */
  putRates: (request: { tenant: string; rates: Rate[] }) => null;
  suspend: (request: { tenant: string } & Suspension) => null;
  /** Answers whether the channel was suspended. */
  resume: (request: { tenant: string; key: ChannelKey }) => boolean;
  orderAgent: (request: AgentOrder) => null;
  audit: (request: { by: Bearer; agent?: string }) => Audit;
  directories: (request: object) => [tenant: string, directory: Directory][];
  directory: (request: { tenant: string }) => Directory;
  workers: (request: { tenant: string }) => WorkerListing[];
  permits: (request: PermitRequest[]) => Permits[];
  /** For each bid, the root that holds its line, if any does. */
  bid: (request: Bid[]) => (string | null)[];
  /** The lines that the partition has a bid in. */
  bids: (request: { partition: number }) => string[];
}

export interface RegistryApi {
  register: (request: Omit<Registration, 'worker' | 'tenant' | 'ttl'> & { leaving?: true }) => {
    tenant: string;
    lease: number;
    partitions: number;
    superseded: boolean[];
  };
  /** Leaves a worker's result in the inbox, in its envelope. The runtime answers that. */
  post: (request: { data: { type: 'end'; task_id: string } }) => null;
  putTeam: StateApi['putTeam'];
  putRates: StateApi['putRates'];
  putPolicy: StateApi['putPolicy'];
  putQuotas: StateApi['putQuotas'];
  suspend: StateApi['suspend'];
  resume: StateApi['resume'];
  orderAgent: StateApi['orderAgent'];
}

/** What a request takes, and what its handler answers with. */
export type In<K extends keyof Api, Api = StateApi> = Api[K] extends (request: infer Request) => unknown
  ? Request
  : never;
export type Out<K extends keyof Api, Api = StateApi> = Promise<
  Api[K] extends (request: never) => infer Reply ? Reply : never
>;
