import type { Act, Artifact, ChannelKey, MemoryEntry, TokenInfo } from '#contracts';

/** What is told of a request beyond its actor and outcome. `tenant` is the one acted on, if the answer names it. */
export type Description = Pick<Act, 'action' | 'target' | 'detail'> & { tenant?: string };

/** Picks names and ids from a route's answer. */
type Teller = (answer: never) => Partial<Description>;

const token = ({ token_id, tenant, user, role }: TokenInfo): Partial<Description> => ({
  tenant,
  target: token_id,
  detail: `${role} ${user} of ${tenant}`,
});
const channel = ({ key }: { key: ChannelKey }): Partial<Description> => ({
  target: key.user === undefined ? `session:${key.session_id ?? ''}` : `user:${key.user}`,
  detail: key.model ?? key.environment,
});
const version = (answer: { version: string | number }): Partial<Description> => ({
  detail: `version ${answer.version}`,
});

const ACTIONS = new Map<string, [action: string, teller?: Teller]>(
  Object.entries({
    'POST /v1/tasks': ['task.create'],
    'POST /v1/tasks/:id/messages': ['task.message'],
    'POST /v1/tokens': ['token.issue', token],
    'DELETE /v1/tokens/:token_id': ['token.revoke', token],
    'POST /v1/sign-in/codes': ['token.link'],
    'PUT /v1/teams/:name': ['team.put'],
    'PUT /v1/policy': ['policy.put', version],
    'PUT /v1/quotas': ['quotas.put'],
    'PUT /v1/rates': ['rates.put'],
    'POST /v1/channels/suspend': ['channel.suspend', channel],
    'POST /v1/channels/resume': ['channel.resume', channel],
    'POST /v1/channels/dead-letters/:id/replay': ['dead_letter.replay'],
    'DELETE /v1/channels/dead-letters/:id': ['dead_letter.discard'],
    'PUT /v1/agents/:id/maintenance': ['agent.maintain'],
    'DELETE /v1/agents/:id/maintenance': ['agent.resume'],
    'PUT /v1/agents/:id/current': ['agent.use'],
    'DELETE /v1/agents/:id/versions/:version': ['agent.forget'],
    'POST /v1/teams/:name/memory': ['memory.add', ({ id }: MemoryEntry) => ({ detail: id })],
    'PUT /v1/teams/:name/memory/:id': ['memory.update'],
    'POST /v1/teams/:name/memory/:id/demote': ['memory.demote'],
    'POST /v1/teams/:name/memory/:id/retire': ['memory.retire'],
    // Whoever has the reference can read the artifact.
    'POST /v1/artifacts': [
      'artifact.upload',
      ({ digest, size }: Artifact) => ({ target: digest, detail: `${size} bytes` }),
    ],
  }),
);

/** A route that is not listed goes by its method and path. `answer` is the JSON that a success was answered with. */
export function describe(route: string, [target, detail]: string[], answer?: string): Description {
  const [action = route.replace(/^POST \/v1\/tasks\/:id\//, 'task.'), teller] = ACTIONS.get(route) ?? [];
  return { action, target, detail, ...(answer && teller?.(JSON.parse(answer) as never)) };
}
