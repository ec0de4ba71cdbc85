import { PUSH_DUE } from '../tasks/push.js';
import type { StateApi } from '../wire/state-api.js';
import { GATEWAY, RUNTIME, RUNTIME_REQUESTS, streams, subjects } from '../wire/subjects.js';
import { TOKEN_REVOKED } from '../access/tokens.js';

/** The subjects that a user of NATS may publish and subscribe to. */
export interface Permissions {
  publish: { allow: string[]; deny?: string[] };
  subscribe: { allow: string[] };
}

const from = (sender: string, rest: string): string => `hb.from.${sender}.${rest}`;
const to = (receiver: string): string => `hb.to.${receiver}.>`;
const state = (...requests: (keyof StateApi)[]): string[] => requests.map(subjects.state);
const jetStream = (stream: string, ...calls: string[]): string[] =>
  calls.map((call) => `$JS.API.${call.replace('%', stream)}`);

const ANY_STATE = 'hb.state.*';
const REPLIES = `${subjects.replies('*')}.>`;
const INBOX = `${streams.inbox.prefix}.>`;
/** Holds the inbox's leases and dead letters. */
const INBOX_STATE = `STATE_${streams.inbox.name}`;

const READ = ['STREAM.INFO.%', 'STREAM.MSG.GET.%'];
const KEEP = [...READ, 'STREAM.CREATE.%', 'STREAM.UPDATE.%', 'STREAM.PURGE.%'];
const CONSUME = [
  'CONSUMER.CREATE.%',
  'CONSUMER.CREATE.%.>',
  'CONSUMER.INFO.%.*',
  'CONSUMER.DELETE.%.*',
  'CONSUMER.MSG.NEXT.%.*',
];

const REGISTRY_ONLY = state(
  'register',
  'expireWorkers',
  'putTeam',
  'putRates',
  'suspend',
  'resume',
  'orderAgent',
  'putPolicy',
  'putQuotas',
);
const RUNTIME_ONLY = state(
  'lease',
  'commit',
  'load',
  'scan',
  'directories',
  'permits',
  'bid',
  'bids',
  'recall',
  'debit',
  'recordStats',
);

export const SERVICE_PERMISSIONS = {
  gateway: {
    publish: {
      allow: [
        from(GATEWAY, '>'),
        ANY_STATE,
        // A dead letter is replayed under its first sender's name.
        INBOX,
        ...jetStream(streams.inbox.name, ...READ, 'STREAM.CREATE.%', ...CONSUME),
        ...jetStream(INBOX_STATE, ...READ, 'STREAM.CREATE.%', 'STREAM.MSG.DELETE.%'),
        ...jetStream(streams.output.name, ...READ),
        ...jetStream(streams.transientOutput.name, ...READ),
      ],
      deny: [...REGISTRY_ONLY, ...RUNTIME_ONLY],
    },
    subscribe: { allow: [to(GATEWAY), subjects.events('*', '*'), 'hb.news.*'] },
  },
  runtime: {
    publish: {
      allow: [
        REPLIES,
        subjects.notices('*'),
        subjects.cancels('*'),
        subjects.events('*', '*'),
        subjects.lineMoved,
        subjects.resync,
        ...RUNTIME_ONLY,
        ...state('mesh', 'session', 'token'),
        from(RUNTIME, 'artifacts.get'),
        ...[streams.work, streams.output, streams.transientOutput].map(({ prefix }) => `${prefix}.*`),
        `ch-state.${streams.inbox.name}.>`,
        ...[INBOX_STATE, ...Object.values(streams).map(({ name }) => name)].flatMap((name) => jetStream(name, ...KEEP)),
        ...jetStream(streams.inbox.name, ...CONSUME),
        ...jetStream(streams.work.name, ...CONSUME),
        '$JS.ACK.>',
      ],
    },
    subscribe: {
      allow: [
        to(RUNTIME),
        ...RUNTIME_REQUESTS.map((request) => subjects.runtime('*', '*', request)),
        'hb.news.*',
        `ch-news.${streams.inbox.name}.>`,
      ],
    },
  },
  registry: {
    publish: {
      allow: [REPLIES, subjects.directoryChanged, INBOX, ...REGISTRY_ONLY, ...state('mesh', 'token')],
      deny: [from(GATEWAY, '>')],
    },
    subscribe: { allow: [to('registry'), from('*', 'registry.*'), TOKEN_REVOKED] },
  },
  state: {
    publish: { allow: [REPLIES, TOKEN_REVOKED, PUSH_DUE, '$SYS._INBOX.>', ...state('token')] },
    subscribe: { allow: [to('state'), ANY_STATE, from('*', 'artifacts.*'), subjects.callout, TOKEN_REVOKED] },
  },
} satisfies Record<string, Permissions>;

/**
 * A worker may ask services under its own name, and hear what they send it. It has no subject of JetStream, which
 * answers on whatever subject a request names, and so would publish for it anywhere.
 */
export function workerPermissions(worker: string): Permissions {
  const ofRuntime = (['commands', 'heartbeat', 'work', 'owned'] as const).map((one) =>
    subjects.runtime(worker, '*', one),
  );
  const ofRegistry = (['register', 'post'] as const).map((one) => subjects.registry(worker, one));
  return {
    publish: { allow: [...ofRuntime, ...ofRegistry, from(worker, 'artifacts.*')] },
    subscribe: { allow: [to(worker)] },
  };
}
