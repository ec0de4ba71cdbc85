import { rootOf, type Bid } from '#contracts';
import { insert, remove, type Order } from './sorted.js';
import { byPriority, lineKey, userLineOf, workKey, type Hold, type Turn } from './turn.js';

interface Tree {
  /** The turn that it joined with. */
  readonly first: Turn;
  readonly line: Line;
  readonly held: Turn[];
  /** How many of its turns have been let through. */
  out: number;
  holds: boolean;
}

interface Line {
  readonly id: string;
  /** The tree that holds it comes first. */
  readonly trees: Tree[];
  /** How many of them had begun when they joined. */
  begun: number;
}

/** Takes a root back into its tree if it waits for a permit, and says whether it did. */
type Recall = (root: Turn) => boolean;

/** A session's events are in order whatever the clocks do. Only a user's line has to trust them. */
const byTicket: Order<Tree> = ({ holds, first }, other) =>
  Number(other.holds) - Number(holds) ||
  (first.ordered_by === 'user' ? first.ticket[0] - other.first.ticket[0] : 0) ||
  first.ticket[1] - other.first.ticket[1] ||
  first.arrival - other.first.arrival;

/** A task that goes on comes before one that has not begun, so that a leader does not wait behind its children. */
const isFirstTurn = ({ turn_id }: Turn): number => Number(turn_id.endsWith('.t1'));
const byProgress: Order<Turn> = (a, b) => isFirstTurn(a) - isFirstTurn(b) || byPriority(a, b);

const userLine = (partition: number, user: string): string => `${partition} ${user}`;

const lineOf = (turn: Turn): string =>
  turn.ordered_by === 'user' ? userLine(turn.partition, lineKey(turn)) : lineKey(turn);

/**
 * Lets each key's trees through one at a time and in order. A tree is in line for as long as it has a turn here.
 * A user's trees lie in many partitions, so each partition bids for that line with its first tree.
 */
export class Lines {
  /** The users' lines whose first tree may have changed. Whoever places the bids clears it. */
  readonly toBid = new Map<string, Pick<Bid, 'partition' | 'line'>>();
  private readonly lines = new Map<string, Line>();
  private readonly trees = new Map<string, Tree>();
  private readonly changed = new Set<Tree>();

  /** A claimed turn must come before the others of its tree. */
  add(turn: Turn): void {
    const tree = this.trees.get(rootOf(turn.turn_id)) ?? this.join(turn);
    if (turn.stage === 'held') insert(tree.held, turn, byProgress);
    else tree.out += 1;
    this.changed.add(tree);
  }

  remove(turn: Turn): void {
    const tree = this.trees.get(rootOf(turn.turn_id));
    if (!tree) return;
    if (turn.stage === 'held') remove(tree.held, turn, byProgress);
    else tree.out -= 1;
    this.changed.add(tree);
  }

  /** The turns that may now go on. A tree that lost one turn and gained another since the last call keeps its place. */
  advance(recall: Recall): Turn[] {
    const lines = new Set<Line>();
    for (const tree of this.changed) {
      if (tree.out + tree.held.length === 0) this.leave(tree);
      lines.add(tree.line);
    }
    this.changed.clear();
    for (const line of lines) if (line.begun > 0) this.overtake(line, recall);
    const passing: Turn[] = [];
    for (const { trees } of lines) {
      const tree = trees[0];
      if (!tree || (!tree.holds && tree.first.ordered_by === 'user')) continue;
      tree.holds = true;
      const turns = tree.held.splice(0, tree.first.max_parallel - tree.out);
      tree.out += turns.length;
      for (const turn of turns) passing.push(turn);
    }
    return passing;
  }

  /** For a turn that is held. */
  holdOn(turn: Turn): Hold {
    const tree = this.trees.get(rootOf(turn.turn_id));
    if (tree?.holds) return { by: 'max_parallel', limit: tree.first.max_parallel };
    const head = tree?.line.trees[0];
    return { by: 'line', key: workKey(turn), ahead: head?.holds ? rootOf(head.first.turn_id) : undefined };
  }

  /** For when the rates may have changed. */
  reviewAll(): void {
    for (const tree of this.trees.values()) this.changed.add(tree);
  }

  bidFor(partition: number, line: string): Bid['tree'] {
    const first = this.lines.get(userLine(partition, line))?.trees[0]?.first;
    return first ? { root_id: rootOf(first.turn_id), since: first.ticket[0] } : null;
  }

  /** State says that this tree holds its user's line. */
  grant(rootId: string): void {
    const tree = this.trees.get(rootId);
    if (!tree || tree !== tree.line.trees[0]) return;
    tree.holds = true;
    this.changed.add(tree);
  }

  /** Has the tree's partition bid again, if the tree is here and still waits. */
  bidAgain(rootId: string): void {
    const tree = this.trees.get(rootId);
    if (tree && !tree.holds) this.bid(tree.first);
  }

  /** Has the partition bid again in each line that it waits in, or that state thinks it does. */
  renewBids(partition: number, known: string[]): void {
    for (const line of known) this.toBid.set(userLine(partition, line), { partition, line });
    for (const { trees } of this.lines.values()) if (trees[0]?.first.partition === partition) this.bid(trees[0].first);
  }

  /** A root that waits for its rate lets trees that have begun go first. Who holds a user's line is for state to say. */
  private overtake({ trees }: Line, recall: Recall): void {
    const [head] = trees;
    if (!head || head.first.ordered_by === 'user' || !recall(head.first)) return;
    const place = (tree: Tree, holds: boolean): void => {
      remove(trees, tree, byTicket);
      tree.holds = holds;
      insert(trees, tree, byTicket);
    };
    place(head, false);
    place(trees.find(({ first }) => !first.paced) as Tree, true);
  }

  private join(first: Turn): Tree {
    const id = lineOf(first);
    const line = this.lines.get(id) ?? { id, trees: [], begun: 0 };
    const tree: Tree = { first, line, held: [], out: 0, holds: first.stage === 'claimed' };
    this.lines.set(id, line);
    this.trees.set(rootOf(first.turn_id), tree);
    insert(line.trees, tree, byTicket);
    if (!first.paced) line.begun += 1;
    this.bid(first);
    return tree;
  }

  private leave(tree: Tree): void {
    const { first, line } = tree;
    remove(line.trees, tree, byTicket);
    if (!first.paced) line.begun -= 1;
    this.trees.delete(rootOf(first.turn_id));
    if (line.trees.length === 0) this.lines.delete(line.id);
    this.bid(first);
  }

  private bid(turn: Turn): void {
    if (turn.ordered_by === 'user') this.toBid.set(lineOf(turn), { partition: turn.partition, line: userLineOf(turn) });
  }
}
