import { keepPreviousData, useInfiniteQuery } from '@tanstack/react-query';
import { useEffect } from 'react';
import type { Page, TaskSummary } from '#contracts';
import { isTemporary, request } from '../api/http.js';
import type { Query } from '../kit/index.js';
import type { Place } from '../place.js';
import { FAILED, isOpen, STATES } from '../states.js';

const PAGE_SIZE = 50;
const POLL_MILLIS = 3000;

export const FILTERS = ['q', 'state', 'owner', 'agent', 'team', 'session_id', 'root_id', 'idle_for', 'roots', 'order'];

const GROUPS = new Map([
  ['open', STATES.filter(isOpen).join()],
  ['failed', FAILED.join()],
]);

export interface Found extends Page<TaskSummary> {
  /** The page is not full, and more tasks are being looked through. */
  searching: boolean;
}

/** One page of tasks. A request looks through only so many, so it may take several to fill it. */
export function useSearch(params: Place['params']): Query<Found> {
  const filter = Object.fromEntries(FILTERS.map((name) => [name, params[name]?.trim()]));
  filter.state = GROUPS.get(filter.state ?? '') ?? filter.state;
  const path = '/v1/tasks/summaries';
  const search = useInfiniteQuery({
    queryKey: [path, filter, params.cursor],
    initialPageParam: { cursor: params.cursor, limit: PAGE_SIZE },
    queryFn: ({ pageParam, signal }) =>
      request<Page<TaskSummary>>({ path, query: { ...filter, ...pageParam }, signal }),
    getNextPageParam: ({ items, next_cursor: cursor }, _pages, { limit }) =>
      cursor !== null && items.length < limit ? { cursor, limit: limit - items.length } : undefined,
    // A long search is repeated seldom.
    refetchInterval: ({ state: { data, error } }) =>
      (!error || isTemporary(error)) && POLL_MILLIS * (data?.pages.length ?? 1),
    placeholderData: keepPreviousData,
  });

  const { data, error, refetch, hasNextPage, isFetching, isPlaceholderData, fetchNextPage } = search;
  useEffect(() => {
    if (hasNextPage && !isFetching && !error) void fetchNextPage();
  }, [data, hasNextPage, isFetching, error, fetchNextPage]);

  const found = data && {
    items: [...new Map(data.pages.flatMap(({ items }) => items).map((task) => [task.task_id, task])).values()],
    next_cursor: data.pages.at(-1)?.next_cursor ?? null,
    searching: hasNextPage || isPlaceholderData,
  };
  return { data: found, error, refetch };
}
