import fc from 'fast-check';
import type { ChildSpec, Criteria } from '#contracts';

/** What a simulated handler does. It is the task's input, so a child's plan travels as any input does. */
export interface Plan {
  /** One stage after another. The acts of a stage run side by side. */
  stages: Act[][];
  /** Whether it goes on after a step that threw or a child that brought no result. */
  tolerant: boolean;
  /** What each reviewing agent says of its first result. */
  verdicts: ('accept' | 'rework' | 'nonsense' | 'fail')[];
  /** What the agent `picky` says when it is offered the task. */
  offered: 'accept' | 'decline' | 'needs_input' | 'partial' | 'timeout';
}

export type Act = { name: string } & (
  | { kind: 'step'; throws: 'never' | 'at first' | 'always' | 'fatally'; cost: number }
  | { kind: 'ask'; expires: boolean }
  | { kind: 'send'; to: string }
  | { kind: 'receive'; patient: boolean }
  | { kind: 'hand_over' }
  /** Sends back a child of an earlier stage. */
  | { kind: 'regret'; of: string }
  | { kind: 'sleep' }
  | { kind: 'set' }
  | Delegation
);

export interface Delegation {
  kind: 'delegate';
  plan: Plan;
  capability: string;
  terms: Criteria;
  reviewer: Pick<ChildSpec, 'review' | 'reviewer'>;
  /** It goes to this team, where the delegator's own allows that. */
  team: string | undefined;
  max_retries: number;
  depends_on: string[];
  /** Whether the parent sleeps first, so that its siblings are ahead. */
  late: boolean;
  reworks: number;
  /** `slow` sleeps on each version, `hasty` accepts it before it sends it back, and `none` does not wait for any. */
  review: 'prompt' | 'slow' | 'hasty' | 'none';
  /** Whether each run of the parent asks for a different task under this name. */
  varies: boolean;
  /** Who answers an agent that needs input, and whether they have any. */
  supplier: 'person' | 'parent' | 'empty-handed parent';
}

/** `usual` is `weight` times as likely as each of the others. */
export const mostly = <const T>(weight: number, usual: T, ...others: T[]): fc.Arbitrary<T> =>
  fc.constantFrom(...Array.from({ length: weight }, () => usual), ...others);

/** A first result meets none of these, and a later one meets all. */
export const criteria = fc.noBias(
  mostly<Criteria>(
    8,
    {},
    { acceptance: { min_confidence: 0.5 } },
    { acceptance: { no_open_questions: true, schema: { more: 'boolean' } } },
    { deliverables: ['more'] },
  ),
);

type Sketch = Act & { rank: number; wants: number[] };

function sketch(depth: number): fc.Arbitrary<Sketch> {
  const step = fc.record({
    kind: fc.constant('step'),
    throws: mostly(12, 'never', 'at first', 'at first', 'at first', 'always', 'fatally'),
    cost: mostly(1, 0, 0.1, 0.3),
  });
  const other = fc.record({
    kind: fc.noBias(
      fc.constantFrom(
        'ask',
        'ask',
        'sleep',
        'set',
        'send',
        'send',
        'receive',
        'receive',
        'receive',
        'hand_over',
        'hand_over',
      ),
    ),
    expires: mostly(2, false, true),
    to: fc.constantFrom('a', 'b', 'b', 'r1', 'parent', 'delegate-0-0'),
    patient: fc.boolean(),
  });
  const delegation = (): fc.Arbitrary<Delegation> =>
    fc.record({
      kind: fc.constant('delegate'),
      plan: plan(depth - 1),
      capability: mostly(20, 'work', 'unknown', 'rare', 'rare'),
      terms: criteria,
      reviewer: fc.noBias(
        mostly<Delegation['reviewer']>(
          7,
          {},
          { review: 'criteria' },
          { reviewer: 'r2' },
          { reviewer: 'person' },
          { review: 'peers' },
          { reviewer: ['r1', 'r2'] },
        ),
      ),
      team: mostly(2, undefined, 'inner', 'planned'),
      max_retries: mostly(3, 2, 1, 0),
      depends_on: fc.constant([]),
      late: mostly(2, false, true),
      reworks: mostly(4, 0, 1, 1, 2),
      review: mostly(4, 'slow', 'prompt', 'prompt', 'hasty', 'hasty', 'none'),
      varies: mostly(7, false, true),
      supplier: mostly(2, 'parent', 'person', 'empty-handed parent'),
    });
  const act =
    depth === 0 ? fc.oneof(step, other) : fc.oneof(step, other, { arbitrary: delegation(), weight: 3 * depth - 1 });
  const order = fc.noBias(fc.record({ rank: fc.nat(19), wants: fc.array(fc.nat(11), { maxLength: 4 }) }));
  return fc.tuple(act, order).map(([what, where]) => ({ ...what, ...where, name: '' }));
}

/**
 * A child may depend on any reviewed sibling of its stage or an earlier one, also one that is delegated after it.
 * Ranks keep that free of circles, except that rank 0 may depend on anything.
 */
function wire(stages: Sketch[][]): Act[][] {
  const known: Sketch[] = [];
  return stages.map((sketches, stage) => {
    const named = sketches.map((act, i) => ({ ...act, name: `${act.kind}-${stage}-${i}` }));
    known.push(...named.filter((act) => act.kind === 'delegate' && act.review !== 'none'));
    return named.map(({ rank, wants, ...act }) => {
      if (act.kind !== 'delegate') return act;
      const able = known.filter((other) => other.name !== act.name && (rank === 0 || other.rank < rank));
      return { ...act, depends_on: wants.flatMap((want) => able[want % able.length]?.name ?? []) };
    });
  });
}

function withRegret(stages: Act[][]): Act[][] {
  const [of] = stages.flat().flatMap((act) => (act.kind === 'delegate' ? act.depends_on : []));
  return of === undefined ? stages : [...stages, [{ kind: 'regret', name: 'regret', of }]];
}

export function plan(depth: number): fc.Arbitrary<Plan> {
  const stage = fc.array(sketch(depth), { minLength: depth > 1 ? 3 : 1, maxLength: 2 + depth });
  return fc.record({
    stages: fc
      .tuple(fc.array(stage, { minLength: depth > 1 ? 1 : 0, maxLength: depth > 1 ? 2 : 1 }).map(wire), fc.boolean())
      .map(([stages, regrets]) => (regrets ? withRegret(stages) : stages)),
    verdicts: fc.array(fc.noBias(mostly(5, 'accept', 'rework', 'rework', 'rework', 'rework', 'nonsense', 'fail')), {
      minLength: 3,
      maxLength: 3,
    }),
    tolerant: fc.boolean(),
    offered: mostly(2, 'accept', 'decline', 'needs_input', 'needs_input', 'partial', 'partial', 'timeout'),
  });
}
