import type { ReactNode } from 'react';
import type { MoveMade, Negotiation, Review, Revision, Run, Task } from '#contracts';
import { formatDuration, formatNumber, inWords } from '../format.js';
import { Badge, Clock, STATE_TONES, type Tone } from '../kit/index.js';
import { linkWith } from '../place.js';
import { OUTCOME_TONES } from './timeline.js';

interface Entry {
  at: string;
  tone: Tone;
  title: ReactNode;
  /** In an agent's or a person's own words. */
  said?: string | null;
  notes?: (string | false)[];
}

const OFFERS: Record<Negotiation['decision'], [Tone, string]> = {
  accept: ['neutral', 'took the task'],
  decline: ['warn', 'declined'],
  needs_input: ['warn', 'asked for more input'],
  partial: ['wait', 'took a part'],
  timeout: ['warn', 'did not answer the offer'],
  unfit: ['warn', 'was not fit for it'],
};

const REVIEWS: Record<Review['decision'], [Tone, string]> = {
  accept: ['good', 'accepted'],
  rework: ['warn', 'sent back'],
  stale: ['warn', 'made stale'],
};

/** What a run has under no policy and no scope, which is not worth a line. */
const USUAL_PERMISSIONS = 'agent,team,tool,artifact,memory';

const actor = (by: string, { parent_id }: Task): string => (by === parent_id ? 'its parent' : by.replace(/^user:/, ''));

function fromOffer({ agent_id, decision, reason, fields, timestamp }: Negotiation): Entry {
  const [tone, words] = OFFERS[decision];
  return { at: timestamp, tone, title: `${agent_id} ${words}`, said: reason, notes: fields };
}

function fromRun(run: Run, { state }: Task): Entry {
  const { number, cause, agent_id, agent_version, outcome, error, policy_version, cost, started_at, ended_at } = run;
  const { allow, deny, granted } = run.permissions;
  const tone = outcome ? OUTCOME_TONES[outcome] : STATE_TONES[state];
  return {
    at: started_at,
    tone,
    title: (
      <>
        <strong>Run {number}</strong> {cause !== 'initial' && `(${cause}) `}
        <Badge tone={tone}>{inWords(outcome ?? 'under way')}</Badge>
      </>
    ),
    said: error,
    notes: [
      `${agent_id}, version ${agent_version}`,
      ended_at !== null && formatDuration(Date.parse(ended_at) - Date.parse(started_at)),
      cost > 0 && `Cost ${formatNumber(cost)}`,
      policy_version !== null && `Policy version ${policy_version}`,
      allow.join() !== USUAL_PERMISSIONS && `May use ${allow.join(', ') || 'nothing'}`,
      deny.length > 0 && `Denied ${deny.join(', ')}`,
      granted.length > 0 && `Granted ${granted.join(', ')}`,
    ],
  };
}

export function fromReview({ version, decision, by, reason, timestamp }: Review, task: Task): Entry {
  const [tone, words] = REVIEWS[decision];
  const title = (
    <>
      <a href={linkWith({ tab: 'result', version })}>Version {version}</a> {words} by {actor(by, task)}
    </>
  );
  return { at: timestamp, tone, title, said: reason };
}

function fromRevision({ version, by, timestamp, ...criteria }: Revision, task: Task): Entry {
  const title = `Criteria ${version} set by ${actor(by, task)}`;
  return { at: timestamp, tone: 'neutral', title, said: JSON.stringify(criteria) };
}

function fromMove({ move, by, detail, timestamp }: MoveMade, task: Task): Entry {
  return { at: timestamp, tone: 'busy', title: `${inWords(move)} by ${actor(by, task)}`, said: detail };
}

export function Entries({ entries }: { entries: Entry[] }): ReactNode {
  return (
    <ol className="history">
      {entries.map(({ at, tone, title, said, notes }, index) => (
        <li key={index} data-tone={tone}>
          <p>{title}</p>
          <Clock at={at} />
          {notes && <div className="meta">{notes.map((note, nth) => note && <span key={nth}>{note}</span>)}</div>}
          {said && <blockquote>{said}</blockquote>}
        </li>
      ))}
    </ol>
  );
}

/** A task's negotiations, runs, reviews and moves as one story. */
export function History({ task }: { task: Task }): ReactNode {
  // Of two at the same instant, the cause comes first.
  const entries: Entry[] = [
    { at: task.created_at, tone: 'neutral', title: 'Created' },
    ...task.moves.map((move) => fromMove(move, task)),
    ...task.reviews.map((review) => fromReview(review, task)),
    ...task.revisions.map((revision) => fromRevision(revision, task)),
    ...task.negotiations.map(fromOffer),
    ...task.runs.map((run) => fromRun(run, task)),
  ];
  return (
    <div className="padded">
      <Entries entries={entries.sort((a, b) => Date.parse(a.at) - Date.parse(b.at))} />
    </div>
  );
}
