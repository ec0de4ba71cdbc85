import { useState } from 'react';
import type { InboxItem } from '#contracts';
import { taskPath, type Call } from '../api/http.js';
import { useChange } from '../api/queries.js';

type MoveName = 'answer' | 'accept' | 'rework' | 'resume' | 'cancel' | 'retry';

export interface Moves {
  callFor: (move: MoveName, body?: object) => Call;
  make: (move: MoveName, body?: object) => void;
  /** A move is on its way, or is made and the item about to go. */
  busy: boolean;
  refusal?: string;
}

/** All moves on an item share a key, so one that is sent again after a lost answer is made once. */
export function useMoves({ task_id }: InboxItem): Moves {
  const [key] = useState(() => crypto.getRandomValues(new Uint32Array(4)).join('-'));
  const change = useChange();
  const callFor: Moves['callFor'] = (move, body = {}) => ({ path: taskPath(task_id, `/${move}`), body, key });
  return {
    callFor,
    make: (move, body) => change.mutate(callFor(move, body)),
    busy: change.isPending || change.isSuccess,
    refusal: change.error?.message,
  };
}
