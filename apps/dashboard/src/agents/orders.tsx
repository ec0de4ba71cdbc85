import type { ReactNode } from 'react';
import type { AgentListing } from '#contracts';
import { DialogButton, Field } from '../kit/index.js';

// What an administrator can order for an agent.

const pathOf = ({ agent_id }: AgentListing, rest: string): string =>
  `/v1/agents/${encodeURIComponent(agent_id)}/${rest}`;

/** The keys keep an open dialog from turning into its opposite when someone else is quicker. */
export function Maintenance({ agent }: { agent: AgentListing }): ReactNode {
  const path = pathOf(agent, 'maintenance');
  return agent.maintenance === undefined ? (
    <DialogButton
      key="start"
      icon="pause"
      label="Start maintenance"
      title={`Put ${agent.agent_id} in maintenance?`}
      call={({ reason }) => ({ method: 'PUT', path, body: { reason: reason || undefined } })}
    >
      <p>It starts no new run, in any version or environment. Those under way go on.</p>
      <Field label="Reason (optional)" hint="The tasks that wait for it are told this.">
        <input name="reason" autoComplete="off" />
      </Field>
    </DialogButton>
  ) : (
    <DialogButton
      key="end"
      icon="play"
      label="End maintenance"
      title={`End the maintenance of ${agent.agent_id}?`}
      call={() => ({ method: 'DELETE', path })}
    >
      <p>It takes new runs again.</p>
    </DialogButton>
  );
}

export function MakeCurrent({ agent }: { agent: AgentListing }): ReactNode {
  const { version, current, workers } = agent;
  if (current) return null;
  return (
    <DialogButton
      small
      label="Make current"
      title={`Have new runs take version ${version}?`}
      call={() => ({ method: 'PUT', path: pathOf(agent, 'current'), body: { version } })}
    >
      <p>
        This holds in every environment, until another is chosen or a new one registers.
        {workers === 0 && ' No worker serves it now, so new runs will wait for one.'}
      </p>
    </DialogButton>
  );
}
