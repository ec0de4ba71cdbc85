import type { Debit, Overdraft } from '#contracts';
import type { Decision } from '#core';

/** Enters a debit in its tenant's ledger, or says why there is no room for it. */
export type Enter = (debit: Debit) => Promise<Overdraft | null>;

/** A root gives its place up only once its end is on disk. If that is lost, the ledger finds it by itself. */
export const isDueBeforeCommit = ({ kind }: Debit): boolean => kind !== 'close';

/** Gives a decision whose debits the ledger has all taken. After each that it refuses, the rules decide again. */
export async function withinQuotas(
  enter: Enter,
  first: Decision,
  decideAgain: (overdrafts: Map<string, Overdraft>) => Decision,
): Promise<Decision> {
  const entered = new Set<string>();
  const overdrafts = new Map<string, Overdraft>();
  for (let decision = first; ;) {
    const debit = decision.debits.find((one) => isDueBeforeCommit(one) && !entered.has(one.id));
    if (!debit) return decision;
    const overdraft = await enter(debit);
    if (overdraft) decision = decideAgain(overdrafts.set(debit.id, overdraft));
    else entered.add(debit.id);
  }
}
