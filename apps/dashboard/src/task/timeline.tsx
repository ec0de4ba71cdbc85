import { useMemo, type CSSProperties, type ReactNode } from 'react';
import type { RunOutcome, TreeNode } from '#contracts';
import { formatAge, formatDuration } from '../format.js';
import { STATE_TONES, useNow, type Tone } from '../kit/index.js';
import { isOpen } from '../states.js';
import { scaleOf, type Scale } from './scale.js';

export const OUTCOME_TONES: Record<RunOutcome, Tone> = {
  submitted: 'good',
  failed: 'bad',
  lost: 'bad',
  paused: 'warn',
  canceled: 'neutral',
};

export interface Timeline extends Scale {
  /** Where what is still open ends. */
  now: number;
}

/** A sign-off may come days after the work, and is no part of it. */
const lastOf = ({ state, runs, updated_at }: TreeNode): number =>
  Date.parse((state === 'archived' ? runs.at(-1)?.ended_at : null) ?? updated_at);

export function useTimeline(nodes: TreeNode[]): Timeline {
  const clock = useNow();
  const instants = useMemo(
    () =>
      nodes.flatMap((node) => [
        Date.parse(node.created_at),
        lastOf(node),
        ...node.runs.flatMap(({ started_at, ended_at }) => [
          Date.parse(started_at),
          Date.parse(ended_at ?? started_at),
        ]),
      ]),
    [nodes],
  );
  // The browser's clock may be behind the mesh's.
  const now = instants.reduce((a, b) => Math.max(a, b), nodes.some(({ state }) => isOpen(state)) ? clock : 0);
  return useMemo(() => ({ ...scaleOf([...instants, now]), now }), [instants, now]);
}

const spanning = ({ at }: Scale, from: number, to: number): CSSProperties => ({
  left: `${100 * at(from)}%`,
  width: `${100 * (at(to) - at(from))}%`,
});

/** With `labelled`, each says how long it is. */
export function Folds({ timeline, labelled }: { timeline: Timeline; labelled?: boolean }): ReactNode {
  return timeline.folds.map(({ from, to }) => (
    <span
      key={from}
      className="fold"
      style={spanning(timeline, from, to)}
      title={`Nothing changed for ${formatDuration(to - from)}`}
    >
      {labelled && formatAge(to - from)}
    </span>
  ));
}

/** A task's life as a line, with a bar for each run. */
export function Track({ node, timeline }: { node: TreeNode; timeline: Timeline }): ReactNode {
  const start = Date.parse(node.created_at);
  const end = isOpen(node.state) ? timeline.now : lastOf(node);
  return (
    <>
      <span className="track" aria-hidden>
        <Folds timeline={timeline} />
        <span className="life" data-tone={STATE_TONES[node.state]} style={spanning(timeline, start, end)} />
        {node.runs.map(({ number, cause, agent_id, outcome, started_at, ended_at }) => {
          const [from, to] = [Date.parse(started_at), ended_at === null ? end : Date.parse(ended_at)];
          return (
            <span
              key={number}
              className="run"
              data-tone={outcome ? OUTCOME_TONES[outcome] : STATE_TONES[node.state]}
              style={spanning(timeline, from, to)}
              title={`Run ${number} (${cause}) of ${agent_id}: ${outcome ?? 'under way'}, ${formatDuration(to - from)}`}
            />
          );
        })}
      </span>
      <span className="took">{formatDuration(end - start)}</span>
    </>
  );
}
