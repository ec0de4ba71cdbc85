import { useEffect, type KeyboardEvent, type ReactNode } from 'react';
import type * as C from '#contracts';
import { seesAll, useMe } from '../api/me.js';
import { useGet } from '../api/queries.js';
import { Card, Empty, Icon, Loaded, Page, SelectFilter, TextFilter, Time } from '../kit/index.js';
import { go, linkTo, linkWith, usePlace } from '../place.js';
import { Chosen, linkToItem, nameOf } from './chosen.js';
import { KindBadge, KINDS } from './kinds.js';

const PAGE = 50;
const MOST = 500;
/** What no longer holds once a filter changes. */
const CHOICE = { item: null, cursor: null };
const KIND_OPTIONS = {
  '': 'All kinds',
  ...Object.fromEntries(Object.entries(KINDS).map(([kind, { name }]) => [kind, `${name}s`])),
};

/** The list is one stop for Tab, so that the next is the item's controls. */
function step(event: KeyboardEvent): void {
  const row = (event.target as Element).closest('li');
  const to = { ArrowDown: row?.nextElementSibling, ArrowUp: row?.previousElementSibling }[event.key];
  const link = to?.querySelector('a');
  if (!link) return;
  event.preventDefault();
  link.focus();
  go(link.hash, { replace: true });
}

function List({ items, chosen }: { items: C.InboxItem[]; chosen?: string }): ReactNode {
  const { cursor } = usePlace().params;
  const at = items.findIndex((item) => nameOf(item) === chosen);
  return (
    <ul className="divided" aria-label="Items" onKeyDown={step}>
      {items.map((item, nth) => (
        <li key={nameOf(item)}>
          <a href={linkToItem(item, cursor)} aria-current={nth === at} tabIndex={nth === Math.max(0, at) ? 0 : -1}>
            <KindBadge kind={item.kind} />
            <small className="clip">
              {item.to}
              {item.version !== undefined && ` · ${item.task_id}`}
            </small>
            <small>
              <Time at={item.created_at} bare />
            </small>
            <span className="clip">{item.message.slice(0, 200)}</span>
          </a>
        </li>
      ))}
    </ul>
  );
}

interface ItemsProps {
  page: C.Page<C.InboxItem>;
  limit: number;
  /** It is the answer for the present filters. */
  fresh: boolean;
}

function Items({ page: { items, next_cursor }, limit, fresh }: ItemsProps): ReactNode {
  const { item: chosen, kind, to, root_id, cursor } = usePlace().params;
  const isNarrowed = (kind ?? to ?? root_id ?? cursor) !== undefined;
  // It goes into the address, so that an item which comes later cannot take its place under the pointer.
  const first = fresh && items[0] && linkToItem(items[0], cursor);
  useEffect(() => {
    if (chosen === undefined && first) go(first, { replace: true });
  }, [chosen, first]);
  const further = items.length >= limit && limit < MOST ? { limit: MOST, cursor } : { cursor: next_cursor, item: null };

  return (
    <div className="inbox" data-split={chosen !== undefined || undefined}>
      <Card flush>
        {items.length > 0 && <List items={items} chosen={chosen} />}
        {items.length === 0 && next_cursor === null && (
          <Empty icon="inbox" title={isNarrowed ? 'No item fits' : 'Nothing waits for a person'}>
            {isNarrowed ? (
              <a href={linkTo('/inbox')}>Show all items</a>
            ) : (
              'Questions, approvals, reviews and halted tasks appear here.'
            )}
          </Empty>
        )}
        {(cursor ?? next_cursor) && (
          <footer className="row end padded">
            {cursor && <a href={linkWith({ cursor: null, item: null })}>Back to the first</a>}
            {next_cursor && <a href={linkWith(further)}>Show more</a>}
          </footer>
        )}
      </Card>
      {chosen !== undefined && <Chosen key={chosen} name={chosen} items={items} />}
    </div>
  );
}

export function Inbox(): ReactNode {
  const me = useMe();
  const { kind, to, root_id, cursor, limit = PAGE } = usePlace().params;
  const page = useGet<C.Page<C.InboxItem>>(
    '/v1/inbox',
    { kind, to, root_id, cursor, limit },
    { keep: true, every: 3000 },
  );
  return (
    <Page
      title="Inbox"
      about={`What waits for ${seesAll(me) ? 'a person' : 'you'}. What blocks work comes first.`}
      actions={
        <>
          {root_id && (
            <a className="button" href={linkWith({ root_id: null })}>
              One tree only <Icon name="close" />
            </a>
          )}
          {seesAll(me) && <TextFilter param="to" label="For user" clears={CHOICE} />}
          <SelectFilter param="kind" label="Kind" options={KIND_OPTIONS} clears={CHOICE} />
        </>
      }
    >
      <Loaded query={page}>
        {(found) => <Items page={found} limit={Number(limit)} fresh={!page.isPlaceholderData} />}
      </Loaded>
    </Page>
  );
}
