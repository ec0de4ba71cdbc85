import type { ReactNode } from 'react';
import type { ChannelKey, SuspensionView } from '#contracts';
import { useMe } from '../api/me.js';
import { DialogButton, Field } from '../kit/index.js';
import { covers } from './keys.js';

const PERIODS = { '10m': '10 minutes', '1h': '1 hour', '8h': '8 hours', '1d': '1 day', '': 'Until it is resumed' };
const SUSPEND = '/v1/channels/suspend';

const EFFECTS = {
  user: 'Their new tasks are accepted, and wait. Those that have started go on.',
  session: 'None of its turns starts. Those that are running finish.',
};

function Period(): ReactNode {
  return (
    <Field label="For how long">
      <select name="period">
        {Object.entries(PERIODS).map(([period, words]) => (
          <option key={period} value={period}>
            {words}
          </option>
        ))}
      </select>
    </Field>
  );
}

const nameOf = ({ user, session_id = '' }: ChannelKey): string =>
  user === undefined ? `the session ${session_id}` : `the user ${user}`;

function Suspend({ channel }: { channel: ChannelKey }): ReactNode {
  const { user, session_id, model, environment } = channel;
  const part = model === undefined ? environment && `in the environment ${environment}` : `for ${model}`;
  return (
    <DialogButton
      small
      icon="pause"
      label="Suspend"
      title={`Suspend ${nameOf(channel)}?`}
      call={({ period, narrow }) => ({
        path: SUSPEND,
        body: { key: narrow ? channel : { user, session_id }, for: period || undefined },
      })}
    >
      <p>{EFFECTS[user === undefined ? 'session' : 'user']}</p>
      <Period />
      {part && (
        <label className="row">
          <input type="checkbox" name="narrow" /> Only {part}
        </label>
      )}
    </DialogButton>
  );
}

/** Ends the suspension of exactly this key. */
export function Resume({ suspension: { key } }: { suspension: SuspensionView }): ReactNode {
  const part = key.model ?? key.environment;
  if (useMe().role !== 'admin') return null;
  return (
    <DialogButton
      small
      icon="play"
      label="Resume"
      title={`Resume ${nameOf(key)}${part === undefined ? '' : ` (${part})`}?`}
      call={() => ({ path: '/v1/channels/resume', body: { key } })}
    >
      <p>What has waited meanwhile starts as slots and rates allow.</p>
    </DialogButton>
  );
}

export function SuspendOrResume(props: { channel: ChannelKey; suspensions: SuspensionView[] }): ReactNode {
  const suspension = props.suspensions.find(({ key }) => covers(key, props.channel));
  if (useMe().role !== 'admin') return null;
  return suspension ? <Resume suspension={suspension} /> : <Suspend channel={props.channel} />;
}

/** For a user or a session that has no backlog, and so no row. */
export function SuspendByName(): ReactNode {
  if (useMe().role !== 'admin') return null;
  return (
    <DialogButton
      icon="pause"
      label="Suspend by name"
      title="Suspend a user or a session"
      confirm="Suspend"
      call={({ part = 'user', name, period }) => ({
        path: SUSPEND,
        body: { key: { [part]: name }, for: period || undefined },
      })}
    >
      <Field label="What">
        <select name="part">
          <option value="user">A user: their new tasks wait</option>
          <option value="session_id">A session: none of its turns starts</option>
        </select>
      </Field>
      <Field label="Name">
        <input name="name" required autoComplete="off" spellCheck={false} />
      </Field>
      <Period />
    </DialogButton>
  );
}
