import { historyCall, type Call, type Team, type TreeRecord } from '#contracts';
import type { Mesh } from '#service';

export const isLookup = ({ kind }: Call): boolean => kind === 'history' || kind === 'recall';

/** History and team memory lie outside the tree. They are read for the rules, which then record them like a step. */
export async function lookUp(
  { bus }: Mesh,
  sessionKey: string,
  head: TreeRecord,
  team: Team | undefined,
  call: Call,
): Promise<void> {
  if (call.kind === 'history') {
    const session = await bus.state('session', { key: sessionKey, limit: call.limit, before: head.number });
    Object.assign(call, historyCall(session?.history ?? []));
  } else if (call.kind === 'recall') {
    const { tenant, owner: user, session_id } = head;
    const { query, limit } = call;
    call.value = team ? await bus.state('recall', { tenant, team: team.name, user, session_id, query, limit }) : [];
  }
}
