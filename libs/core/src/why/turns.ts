import { isoTime, type CauseCode, type ChannelKey, type Route, type TurnRecord } from '#contracts';
import type { Hold } from '../dispatch/turn.js';
import type { Draft } from '../draft.js';
import { obstacleTo, routeOf } from '../negotiation/routing.js';
import { quoted, reassigning, timeOrNull, type Found, type Task } from './found.js';

const partsOf = ({ user, model, session_id: session, environment }: ChannelKey): [string, string][] =>
  Object.entries({ user, model, session, environment }).filter((part): part is [string, string] => Boolean(part[1]));

const labelOf = (key: ChannelKey): string =>
  partsOf(key)
    .map(([part, name]) => `${part} ${quoted(name)}`)
    .join(' and ');

/** Where a task's turn is, between the queue and its end. */
export function fromTurn(d: Draft, task: Task, turn: TurnRecord): Found[] {
  const route = routeOf(task);
  const on = route.agent_id;
  if (turn.claim) {
    const worker = `worker ${turn.claim.worker}`;
    return task.state === 'queued'
      ? [{ code: 'offer', on, message: `It is on offer, and ${quoted(on)} has yet to answer, on ${worker}` }]
      : [{ code: 'running', on, message: `It is running, on ${worker}` }];
  }
  const obstacle = obstacleTo(d.directory, route, turn.starts === true);
  const hold = d.world.gate.holdOn(turn.turn_id);
  const causes: Found[] = [];
  if (obstacle) {
    const commands = [remedyFor(obstacle.code, route), ...reassigning(d, task)];
    causes.push({ code: obstacle.code as CauseCode, message: obstacle.message, on, commands });
  }
  if (hold && (!obstacle || hold.by === 'suspension')) causes.push(fromHold(hold, route));
  return causes.map((cause) => ({ ...cause, since: isoTime(turn.queued_at) }));
}

const workerFor = ({ environment }: Route): string[] => ['worker', 'FILE', '--environment', environment];

function remedyFor(code: string, route: Route): string[] {
  if (code === 'agent_maintenance') return ['agents', 'resume', route.agent_id];
  return code === 'version_withdrawn' ? ['agents', 'use', route.agent_id, route.version] : workerFor(route);
}

function fromHold(hold: Hold, route: Route): Found {
  const on = route.agent_id;
  switch (hold.by) {
    case 'agent':
      return {
        code: 'agent_offline',
        on,
        message: `No worker of ${quoted(on)} takes it`,
        commands: [workerFor(route)],
      };
    case 'suspension':
      return {
        code: 'suspended',
        message: `The channel of ${labelOf(hold.key)} is suspended`,
        until: timeOrNull(hold.until),
        commands: [['channels', 'resume', ...partsOf(hold.key).flatMap(([part, name]) => [`--${part}`, name])]],
      };
    case 'line':
      return {
        code: 'line',
        message: `The trees of ${labelOf(hold.key)} go one at a time, and ${hold.ahead ?? 'another'} is ahead`,
        ahead: hold.ahead,
        commands: hold.ahead === undefined ? [] : [['cancel', hold.ahead]],
      };
    case 'max_parallel':
      return {
        code: 'max_parallel',
        message: `Its tree has as many turns under way as max_parallel allows: ${hold.limit}`,
      };
    case 'rate': {
      const rates = hold.rates.map(({ limit, per }) => `${limit} in ${per}`).join(' and ');
      const message = `New tasks of user ${quoted(hold.user)} start at a rate of ${rates}`;
      return { code: 'rate', message, commands: [['apply', 'RATES_FILE']] };
    }
    case 'slots': {
      const message = `It waits for a free slot of ${quoted(on)}, whose workers have ${hold.slots}`;
      return { code: 'slots', on, message, commands: [workerFor(route)] };
    }
  }
}
