import { useQuery, type Query } from '@tanstack/react-query';
import { useEffect, useState } from 'react';
import type { TreePage } from '#contracts';
import { follow, pause, type StreamState } from '../api/events.js';
import { isTemporary, request, taskPath } from '../api/http.js';
import { queries } from '../api/queries.js';
import type * as kit from '../kit/index.js';

const SHORTEST_REST_MILLIS = 300;
const RETRY_MILLIS = 5000;

export function useTree(rootId: string): kit.Query<TreePage> {
  const path = taskPath(rootId, '/tree');
  return useQuery({
    queryKey: [path],
    async queryFn({ signal }) {
      const tree = await request<TreePage>({ path, signal });
      while (tree.next_cursor !== null) {
        const { items, next_cursor } = await request<TreePage>({ path, query: { cursor: tree.next_cursor }, signal });
        Object.assign(tree, { items: tree.items.concat(items), next_cursor });
      }
      return tree;
    },
    refetchInterval: ({ state: { error } }) => error !== null && isTemporary(error) && RETRY_MILLIS,
  });
}

const isOfTheTree = ({ queryKey: [path, query] }: Query): boolean =>
  String(path).startsWith('/v1/tasks/') || (query instanceof Object && 'root_id' in query);

/** Reads what the page shows again when its tree changes. The rules stay in the mesh, and a gap cannot mislead. */
export function useLive(rootId: string, cursor: string): StreamState {
  const [after] = useState(cursor);
  const [state, setState] = useState<StreamState>('live');
  useEffect(() => {
    let changed = false;
    let reading = false;
    async function readAgain(): Promise<void> {
      reading = true;
      while (changed) {
        changed = false;
        const start = performance.now();
        await queries.invalidateQueries({ predicate: isOfTheTree });
        // So that watching a large tree, or a slow mesh, keeps it busy for a fifth of the time at most.
        await pause(Math.max(SHORTEST_REST_MILLIS, 4 * (performance.now() - start)));
      }
      reading = false;
    }
    return follow(rootId, after, {
      onState: setState,
      onEvents(events) {
        changed ||= events.some(({ type }) => type !== 'output');
        if (!reading) void readAgain();
      },
    });
  }, [rootId, after]);
  return state;
}
