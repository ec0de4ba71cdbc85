import { useEffect, useLayoutEffect, useRef, useState, type ReactNode } from 'react';
import type { Task } from '#contracts';
import { follow, type StreamState } from '../api/events.js';
import { Clock, Empty, Loading, Notice } from '../kit/index.js';
import { titleOf } from './names.js';
import { StreamStatus } from './stream-status.js';
import { Transcript, type Passage } from './transcript.js';

/** A fast writer would otherwise have the page laid out for each word. */
const DRAW_MILLIS = 100;

interface Written {
  passages: Passage[];
  cut: boolean;
}

export function Output({ task }: { task: Task }): ReactNode {
  const { task_id } = task;
  const name = titleOf(task);
  const [written, setWritten] = useState<Written>();
  const [stream, setStream] = useState<StreamState>('live');
  useEffect(() => {
    const transcript = new Transcript(task_id, name);
    let drawing: ReturnType<typeof setTimeout> | undefined;
    const stop = follow(task_id, undefined, {
      onState: setStream,
      onEvents(events) {
        for (const event of events) transcript.add(event);
        drawing ??= setTimeout(() => {
          drawing = undefined;
          setWritten({ passages: transcript.passages.map((passage) => ({ ...passage })), cut: transcript.cut });
        }, DRAW_MILLIS);
      },
    });
    return () => {
      stop();
      clearTimeout(drawing);
    };
  }, [task_id, name]);

  return (
    <div className="stack padded">
      {written?.cut && <Notice tone="neutral">Only the latest output is shown.</Notice>}
      {written ? <Log passages={written.passages} /> : stream === 'live' && <Loading />}
      <StreamStatus state={stream} />
    </div>
  );
}

function Log({ passages }: Pick<Written, 'passages'>): ReactNode {
  const log = useRef<HTMLDivElement>(null);
  const atEnd = useRef(true);
  useLayoutEffect(() => {
    if (atEnd.current) log.current?.scrollTo({ top: log.current.scrollHeight });
  }, [passages]);

  if (passages.length === 0) {
    return (
      <Empty icon="tasks" title="No output">
        Neither this task nor any below it has streamed anything.
      </Empty>
    );
  }
  return (
    <div
      ref={log}
      className="log"
      role="log"
      aria-label="Output"
      aria-live="off"
      tabIndex={0}
      onScroll={({ currentTarget: { scrollHeight, scrollTop, clientHeight } }) => {
        atEnd.current = scrollHeight - scrollTop - clientHeight < 24;
      }}
    >
      {passages.map(({ key, text, by }) =>
        by ? (
          <div key={key}>
            <small className="clip">
              <bdi>{by.name}</bdi> · run {by.run_id?.split('.r').at(-1)} · <Clock at={by.timestamp} />
            </small>
            <pre>{text}</pre>
          </div>
        ) : (
          <Notice key={key}>{text}</Notice>
        ),
      )}
    </div>
  );
}
