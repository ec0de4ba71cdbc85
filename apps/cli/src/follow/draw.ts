import { TASK_STATES } from '#contracts';
import type { TaskState } from '#sdk';
import { answerCommand, questionText, reviewText, settlingCommands } from '../terminal/hints.js';
import { STATE_STYLE, type Colors } from '../terminal/style.js';
import { safeLine } from '../terminal/text.js';
import { truncate, wrap } from '../terminal/width.js';
import { flatten, pathOf, type Node } from './tree.js';

export interface Canvas {
  rows: number;
  columns: number;
  colors: Colors;
  /** The `--data` for the commands that are shown. */
  data?: string;
}

/** Who gets a row when there are too few: the lowest first. */
const RANK: Record<TaskState, number> = {
  input_required: 0,
  auth_required: 0,
  halted: 0,
  failed: 1,
  rejected: 1,
  running: 2,
  waiting: 3,
  submitted: 4,
  queued: 5,
  canceled: 6,
  accepted: 6,
  completed: 6,
  archived: 6,
};
const FINISHED = RANK.accepted;
/** Beyond this many, siblings that are finished become a count, and so do further ones that failed. */
const FEW = 5;

/** The nodes that deserve a row, most deserving first. */
function candidates(top: Node): Node[] {
  const below = (node: Node): Node[] => {
    const finished = node.children.filter(({ state }) => RANK[state] === FINISHED);
    const failed = node.children.filter(({ state }) => RANK[state] === RANK.failed);
    const folded = new Set([...(finished.length > FEW ? finished : []), ...failed.slice(FEW)]);
    return node.children
      .filter((child) => !folded.has(child))
      .flatMap((child) => [child, ...(RANK[child.state] === FINISHED ? [] : below(child))]);
  };
  return below(top).sort((a, b) => RANK[a.state] - RANK[b.state]);
}

/** Picks what fits. A node needs a row, its ancestors, and a row that counts its children unless all are shown. */
function choose(top: Node, rows: number): Set<Node> {
  const shown = new Set([top]);
  const hiddenChildren = new Map<Node, number>();
  const hidden = (node: Node): number => hiddenChildren.get(node) ?? node.children.length;
  let used = top.children.length > 0 ? 2 : 1;
  const show = (node: Node): boolean => {
    const { parent } = node;
    if (!parent || shown.has(node)) return true;
    if (!show(parent)) return false;
    const cost = (hidden(parent) > 1 ? 1 : 0) + (node.children.length > 0 ? 1 : 0);
    if (used + cost > rows) return false;
    used += cost;
    shown.add(node);
    hiddenChildren.set(parent, hidden(parent) - 1);
    return true;
  };
  candidates(top).forEach(show);
  return shown;
}

function counts(nodes: Node[], colors: Colors): string {
  return TASK_STATES.map((state) => ({ state, count: nodes.filter((node) => node.state === state).length }))
    .filter(({ count }) => count > 0)
    .map(({ state, count }) => colors[STATE_STYLE[state].color](`${count} ${state}`))
    .join(', ');
}

function taskLine(node: Node, { colors, columns }: Canvas): string {
  const { mark, color } = STATE_STYLE[node.state];
  const name = truncate(node.name, Math.ceil(columns / 3));
  const agent = node.agent && node.agent !== node.name ? colors.dim(` (${node.agent})`) : '';
  const note = node.note && `  ${colors.dim(node.note)}`;
  return `${colors[color](mark)} ${name}${agent} ${colors[color](node.state)}${note}`;
}

function treeLines(node: Node, shown: Set<Node>, canvas: Canvas): string[] {
  const branches = node.children.filter((child) => shown.has(child)).map((child) => treeLines(child, shown, canvas));
  const hidden = node.children.filter((child) => !shown.has(child));
  if (hidden.length > 0) branches.push([counts(hidden, canvas.colors)]);
  const indented = branches.flatMap((lines, nth) => {
    const [first, further] = nth === branches.length - 1 ? ['└─ ', '   '] : ['├─ ', '│  '];
    return lines.map((line, row) => canvas.colors.dim(row === 0 ? first : further) + line);
  });
  return [taskLine(node, canvas), ...indented];
}

/** What a task needs of a person, each with the commands that settle it. */
function needsOf(node: Node, data?: string): { text: string; commands: string[] }[] {
  const { task_id, halt, review, questions } = node;
  const needs = questions.map((one) => ({ text: questionText(one), commands: [answerCommand(one, data)] }));
  if (review)
    needs.push({ text: reviewText(review), commands: settlingCommands({ ...review, task_id, kind: 'review' }, data) });
  if (halt)
    needs.unshift({
      text: safeLine(halt.message),
      commands: settlingCommands({ task_id, kind: 'halt', reason: halt }, data),
    });
  return needs.map(({ text, commands }) => ({ text: `? ${pathOf(node)}: ${text}`, commands }));
}

/** As many of them as fit. A command is wrapped, never cut. */
function needLines(top: Node, rows: number, { columns, colors, data }: Canvas): string[] {
  const open = flatten(top).flatMap((node) => needsOf(node, data));
  const lines: string[] = [];
  for (const [nth, { text, commands }] of open.entries()) {
    const unwrapped = [colors.yellow(truncate(text, columns * 3)), ...commands.map((command) => `  ${command}`)];
    const block = unwrapped.flatMap((line) => wrap(line, columns));
    const left = open.length - nth;
    if (lines.length + block.length + (left > 1 ? 1 : 0) > rows) {
      return [...lines, colors.yellow(`? ${left} ${nth > 0 ? 'more ' : ''}for a person: see "handbrain show"`)];
    }
    lines.push(...block);
  }
  return lines;
}

/** One frame, which never exceeds the canvas. */
export function draw(top: Node, canvas: Canvas, notice?: string): string[] {
  const footer = [
    ...needLines(top, Math.ceil(canvas.rows / 2), canvas),
    ...(notice ? [canvas.colors.yellow(notice)] : []),
  ];
  return [...treeLines(top, choose(top, canvas.rows - footer.length), canvas), ...footer]
    .slice(0, canvas.rows)
    .map((line) => truncate(line, canvas.columns));
}
