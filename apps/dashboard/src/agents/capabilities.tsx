import type { ReactNode } from 'react';
import type { AgentListing, CapabilityListing } from '#contracts';
import { formatDuration, formatNumber } from '../format.js';
import { Card, Facts, Value } from '../kit/index.js';
import { AvailabilityBadge } from './parts.js';

const SCHEMAS = [
  ['input_schema', 'Input schema'],
  ['output_schema', 'Output schema'],
] as const;

function Capability({ of, agent }: { of: CapabilityListing; agent: AgentListing }): ReactNode {
  const { max_input_tokens: tokens, supported_languages: languages, avg_latency_ms: latency } = of.constraints ?? {};
  return (
    <li className="stack padded">
      <div className="row">
        <h3>{of.name}</h3>
        {of.availability !== agent.availability && <AvailabilityBadge of={of.availability} />}
        <span className="muted">{of.description}</span>
      </div>
      {of.constraints && (
        <Facts
          of={{
            'Largest input': tokens !== undefined && `${formatNumber(tokens)} tokens`,
            Languages: languages?.join(', '),
            'Declared latency': latency !== undefined && formatDuration(latency),
          }}
        />
      )}
      {SCHEMAS.filter(([field]) => of[field]).map(([field, title]) => (
        <details key={field}>
          <summary>{title}</summary>
          <Value label={`${title} of ${of.name}`} value={of[field]} />
        </details>
      ))}
    </li>
  );
}

export function Capabilities({ agent }: { agent: AgentListing }): ReactNode {
  return (
    <Card flush title={`Capabilities of version ${agent.version}`}>
      <ul className="divided">
        {agent.capabilities.map((one) => (
          <Capability key={one.name} of={one} agent={agent} />
        ))}
      </ul>
    </Card>
  );
}
