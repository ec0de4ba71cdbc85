import { keepPreviousData, QueryClient, useMutation, useQuery } from '@tanstack/react-query';
import type { UseMutationResult, UseQueryResult } from '@tanstack/react-query';
import type { Params } from '../place.js';
import { isTemporary, reachable, request, token, type Call } from './http.js';

const POLL_MILLIS = 5000;

// A gateway on this machine can be reached while the browser thinks that it is offline.
export const queries = new QueryClient({
  defaultOptions: {
    queries: { networkMode: 'always', retry: false, gcTime: 60_000 },
    mutations: { networkMode: 'always' },
  },
});

// Nothing that one user read is shown to the next.
token.subscribe(() => queries.clear());
reachable.subscribe(() => {
  if (reachable.get()) void queries.invalidateQueries(undefined, { cancelRefetch: false });
});

interface Reading {
  /** Milliseconds between reads, while the page is in view. */
  every?: number | false;
  /** Shows the last answer while that for a new path or query is on its way. */
  keep?: boolean;
  enabled?: boolean;
}

/** Reads a route, and keeps it fresh. */
export function useGet<T>(path: string, query?: Params, reading: Reading = {}): UseQueryResult<T> {
  const { every = POLL_MILLIS, keep, enabled } = reading;
  return useQuery({
    queryKey: [path, query],
    queryFn: ({ signal }) => request<T>({ path, query, signal }),
    refetchInterval: ({ state: { error } }) => (error ? isTemporary(error) && POLL_MILLIS : every),
    placeholderData: keep ? keepPreviousData : undefined,
    enabled,
  });
}

/** Changes something with `mutate({ path, body })`, a POST by default. Then all that is shown is read again. */
export function useChange<T = unknown>(): UseMutationResult<T, Error, Call> {
  return useMutation({
    mutationFn: (call: Call) => request<T>({ method: 'POST', ...call }),
    onSettled: () => void queries.invalidateQueries(),
  });
}
