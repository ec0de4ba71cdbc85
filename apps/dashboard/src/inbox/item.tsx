import type { ReactNode } from 'react';
import type { InboxItem } from '#contracts';
import { actsFor, useMe } from '../api/me.js';
import { Button, Name, Notice, Time, Value } from '../kit/index.js';
import { AnswerForm } from './answer.js';
import './inbox.css';
import { KindBadge } from './kinds.js';
import { useMoves, type Moves } from './moves.js';
import { ResumeForm } from './resume.js';
import { Submission, Verdict } from './submission.js';

function Controls({ item, moves }: { item: InboxItem; moves: Moves }): ReactNode {
  const { kind, question_id } = item;
  const { make, busy } = moves;
  switch (kind) {
    case 'question':
      return <AnswerForm item={item} moves={moves} />;
    case 'approval':
    case 'permission':
      return (
        <div className="row">
          <Button look="primary" icon="check" busy={busy} onClick={() => make('answer', { question_id, answer: true })}>
            {kind === 'approval' ? 'Approve' : 'Grant'}
          </Button>
          <Button look="danger" icon="close" busy={busy} onClick={() => make('answer', { question_id, answer: false })}>
            Refuse
          </Button>
        </div>
      );
    case 'review':
    case 'sign_off':
      return <Verdict item={item} moves={moves} />;
    case 'halt':
      return <ResumeForm item={item} moves={moves} />;
    case 'failure':
      return (
        <div className="row">
          <Button look="primary" icon="retry" busy={busy} onClick={() => make('retry')}>
            Retry
          </Button>
          <small>What succeeded is kept.</small>
        </div>
      );
  }
}

function Entry({ item }: { item: InboxItem }): ReactNode {
  const { kind, to, message, about, version, created_at, expires_at } = item;
  const me = useMe();
  const moves = useMoves(item);
  return (
    <div className="inbox-entry stack padded">
      <div className="row">
        <KindBadge kind={kind} />
        <small>
          For <Name of={to} />, <Time at={created_at} />
          {expires_at !== null && (
            <>
              {' · Expires '}
              <Time at={expires_at} />
              {item.default !== undefined && `, and then counts as ${JSON.stringify(item.default)}`}
            </>
          )}
        </small>
      </div>
      <p className="message" role="group" aria-label="Message" tabIndex={0}>
        {message}
      </p>
      {about !== undefined && <Value label="What it is about" value={about} />}
      {version !== undefined && <Submission item={item} />}
      {actsFor(me, to) ? (
        <Controls item={item} moves={moves} />
      ) : (
        <small>
          Only <Name of={to} /> or an administrator can settle this.
        </small>
      )}
      {moves.refusal && <Notice tone="bad">{moves.refusal}</Notice>}
    </div>
  );
}

/** One item with its controls. A review's id comes again for its sign-off, and a halt's for the next halt. */
export function InboxEntry({ item }: { item: InboxItem }): ReactNode {
  return <Entry key={`${item.kind} ${item.item_id} ${item.created_at}`} item={item} />;
}
