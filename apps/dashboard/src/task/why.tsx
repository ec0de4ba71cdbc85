import type { ReactNode } from 'react';
import type { Cause, CauseCode, InboxItem, Page, Refused, Task, Why } from '#contracts';
import { linkToAgent } from '../agents/parts.js';
import { taskPath } from '../api/http.js';
import { seesAll, useMe } from '../api/me.js';
import { useGet } from '../api/queries.js';
import { formatNumber, inWords, plural } from '../format.js';
import { InboxEntry } from '../inbox/item.js';
import { Badge, Card, CopyButton, Loaded, Name, Time, type Tone } from '../kit/index.js';
import { linkTo, linkToTask, linkWith } from '../place.js';
import { isOpen } from '../states.js';
import { commandLine } from './names.js';

/** Every other cause passes by itself. */
const TONES: Partial<Record<CauseCode, Tone>> = {
  unexplained: 'bad',
  failure: 'bad',
  agent_offline: 'bad',
  halt: 'warn',
  question: 'warn',
  approval: 'warn',
  permission: 'warn',
  review: 'warn',
  agent_maintenance: 'warn',
  version_withdrawn: 'warn',
  suspended: 'warn',
  running: 'busy',
  sign_off: 'good',
  settled: 'neutral',
};

const toneOf = ({ code }: Cause): Tone => TONES[code] ?? 'wait';

const IN_CHANNELS: CauseCode[] = ['suspended', 'rate', 'line', 'slots'];

/** Selects the task in the tree. */
function Example({ of: { task_id, name, count } }: { of: Cause | Refused }): ReactNode {
  if (name === null && count === 1) return null;
  return (
    <span>
      {' '}
      In <a href={linkWith({ task: task_id, version: null })}>{name ?? 'the root'}</a>
      {count > 1 && ` and ${formatNumber(count - 1)} more like it`}
    </span>
  );
}

function CauseEntry({ cause }: { cause: Cause }): ReactNode {
  const { code, message, on, since, until, ahead, commands } = cause;
  const everyone = seesAll(useMe());
  return (
    <div className="cause">
      <p>
        <Badge tone={toneOf(cause)}>{inWords(code)}</Badge> <strong>{message}</strong>
      </p>
      <div className="meta">
        <Example of={cause} />
        <span>
          For <Time at={since} bare />
        </span>
        {until && (
          <span>
            Ends <Time at={until} />
          </span>
        )}
        {on &&
          (on.startsWith('user:') ? (
            <span>
              Waits for <Name of={on.slice('user:'.length)} />
            </span>
          ) : (
            <a href={linkToAgent(on)}>Agent {on}</a>
          ))}
        {ahead && <a href={linkToTask(ahead)}>The task ahead</a>}
        {everyone && IN_CHANNELS.includes(code) && <a href={linkTo('/channels')}>Channels</a>}
      </div>
      {commands.map(commandLine).map((line) => (
        <div key={line} className="command">
          <code>{line}</code>
          <CopyButton text={line} label="Copy the command" />
        </div>
      ))}
    </div>
  );
}

function Refusals({ refusals, more_refusals }: Why): ReactNode {
  if (refusals.length === 0) return null;
  return (
    <details className="refusals">
      <summary>
        {plural(
          refusals.reduce((sum, { count }) => sum + count, 0),
          'refusal',
        )}{' '}
        on the way
      </summary>
      {refusals.map((refused, index) => (
        <div key={index} className="cause">
          <p>
            <Badge>{inWords(refused.code)}</Badge> {refused.message}
          </p>
          <div className="meta">
            <Example of={refused} />
            <span>By {refused.by ?? 'the rules'}</span>
          </div>
        </div>
      ))}
      {more_refusals > 0 && <p className="cause muted">And {plural(more_refusals, 'other kind')}.</p>}
    </details>
  );
}

/** A cause that is in the reader's inbox is shown as that item, to be settled on the spot. */
function Causes({ why, items }: { why: Why; items: InboxItem[] }): ReactNode {
  return (
    <div className="causes">
      {why.causes.map((cause) => {
        const item = items.find(({ kind, task_id }) => kind === cause.code && task_id === cause.task_id);
        return (
          <div key={item?.item_id ?? `${cause.code} ${String(cause.on)}`} data-tone={toneOf(cause)}>
            {item ? <InboxEntry item={item} /> : <CauseEntry cause={cause} />}
            {item && (
              <div className="meta whose">
                <Example of={cause} />
                {cause.count > 1 && (
                  <a href={linkTo('/inbox', { root_id: item.root_id, kind: item.kind })}>All in the inbox</a>
                )}
              </div>
            )}
          </div>
        );
      })}
      {why.more_causes > 0 && <p className="cause muted">And {plural(why.more_causes, 'other cause')}.</p>}
      <Refusals {...why} />
    </div>
  );
}

export function WhyCard({ task: { task_id, root_id, state } }: { task: Task }): ReactNode {
  const why = useGet<Why>(taskPath(task_id, '/why'));
  const inbox = useGet<Page<InboxItem>>('/v1/inbox', { root_id, limit: 100 });
  if ((state === 'accepted' || state === 'archived') && !why.data?.refusals.length) return null;
  return (
    <Card title={isOpen(state) ? 'Why is it waiting?' : 'Where it stands'} flush>
      <Loaded query={inbox.isPending ? { ...why, data: undefined } : why}>
        {(answer) => <Causes why={answer} items={inbox.data?.items ?? []} />}
      </Loaded>
    </Card>
  );
}
