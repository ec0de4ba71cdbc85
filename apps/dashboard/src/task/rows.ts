import type { TreeNode } from '#contracts';

export interface Row {
  node: TreeNode;
  /** From 1. */
  level: number;
  /** Among its siblings, from 1. */
  position: number;
  siblings: number;
  /** Undefined for a leaf. */
  expanded?: boolean;
}

/** What a tree shows, from top to bottom: those that match and all above them. Parents come first in `nodes`. */
export function rowsOf(nodes: TreeNode[], matches: (node: TreeNode) => boolean, collapsed: ReadonlySet<string>): Row[] {
  // Each list is last child first.
  const children = new Map<string | null, TreeNode[]>();
  for (const node of nodes.toReversed()) {
    if (!children.has(node.task_id) && !matches(node)) continue;
    const siblings = children.get(node.parent_id) ?? [];
    siblings.push(node);
    children.set(node.parent_id, siblings);
  }

  const rows: Row[] = [];
  function add(parent: string | null, level: number): void {
    children
      .get(parent)
      ?.toReversed()
      .forEach((node, index, { length }) => {
        const expanded = children.has(node.task_id) ? !collapsed.has(node.task_id) : undefined;
        rows.push({ node, level, position: index + 1, siblings: length, expanded });
        if (expanded) add(node.task_id, level + 1);
      });
  }
  add(null, 1);
  return rows;
}
