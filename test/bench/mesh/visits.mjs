// What the users of the soak do. Each comes once, with a token and sessions of their own. Every result is checked.

const TEAMS = {
  desk: { leader: 'leader', members: ['echo'] },
  line: {
    members: ['echo', 'thorough'],
    plan: [
      { name: 'draft', agent: 'thorough' },
      { name: 'copy', agent: 'echo', input_from: 'draft' },
    ],
  },
};

export const addTeams = ({ call }) =>
  Promise.all(
    Object.entries(TEAMS).map(([name, team]) => call('PUT', `/v1/teams/${name}`, { team: { name, ...team } })),
  );

/** Reads events until the text has come, and then leaves, whether or not the stream has ended. */
async function readUntil(response, text) {
  let read = '';
  for await (const part of response.body.pipeThrough(new TextDecoderStream()))
    if ((read += part).includes(text)) return;
  throw new Error(`A stream ended without ${text}: ${read}`);
}

function expectState({ state, reason }, wanted) {
  if (state !== wanted) throw new Error(`A task is ${state}, not ${wanted}: ${JSON.stringify(reason)}`);
}

const ERRANDS = [
  function supervisedTeam({ run }, { token, task }) {
    return run({ ...task, team: 'desk', input: 3 }, token);
  },

  function plannedTeam({ run }, { token, task }) {
    return run({ ...task, team: 'line' }, token);
  },

  async function streamedTask({ send }, { token, task }) {
    const response = await send('POST', '/v1/tasks', { ...task, capability: 'thorough' }, token, 'text/event-stream');
    await readUntil(response, 'task.completed');
  },

  async function watchedChat({ send, run }, { token, task }) {
    await run({ ...task, capability: 'echo' }, token);
    const watch = await send('GET', `/v1/sessions/${task.session_id}/events`, undefined, token);
    await Promise.all([readUntil(watch, 'Working'), run({ ...task, capability: 'thorough' }, token)]);
  },

  async function answeredQuestion({ call }, { token, task }) {
    const asked = await call('POST', '/v1/tasks?wait=1m', { ...task, capability: 'asker' }, token);
    const [{ question_id }] = asked.questions;
    await call('POST', `/v1/tasks/${asked.task_id}/answer`, { question_id, answer: 'yes' }, token);
    const { output } = await call('GET', `/v1/tasks/${asked.task_id}?wait=1m`, undefined, token);
    if (output?.result !== 'yes') throw new Error(`An answer was lost: ${JSON.stringify(output)}`);
  },

  async function canceledSleep({ call }, { token, task }) {
    const { task_id } = await call('POST', '/v1/tasks?wait=200ms', { ...task, capability: 'sleeper' }, token);
    expectState(await call('POST', `/v1/tasks/${task_id}/cancel`, {}, token), 'canceled');
  },

  async function failure({ call }, { token, task }) {
    expectState(await call('POST', '/v1/tasks?wait=1m', { ...task, capability: 'failing' }, token), 'failed');
  },
];

/** One plain task, one errand, and a look at the list. Half of the tokens are revoked, and the others expire. */
export async function visit(mesh, nth) {
  const { token, token_id } = await mesh.call('POST', '/v1/tokens', { user: `user-${nth}`, expires_in: '1m' });
  const task = { input: String(nth).padEnd(200, '.'), sign_off: 'auto' };
  await mesh.run({ ...task, capability: 'echo' }, token);
  await ERRANDS[nth % ERRANDS.length](mesh, { token, task: { ...task, session_id: `session-${nth}` } });
  await mesh.call('GET', '/v1/tasks/summaries', undefined, token);
  if (nth % 2) await mesh.send('DELETE', `/v1/tokens/${token_id}`).then((response) => response.arrayBuffer());
}
