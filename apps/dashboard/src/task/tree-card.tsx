import { useMemo, useState, type ReactNode } from 'react';
import type { TreeNode, TreePage } from '#contracts';
import { formatNumber, plural } from '../format.js';
import { Card, Empty, Loaded, SelectFilter, TextFilter } from '../kit/index.js';
import { setParams, usePlace } from '../place.js';
import { FAILED, isOpen } from '../states.js';
import { useLive, useTree } from './live.js';
import { rowsOf } from './rows.js';
import { StreamStatus } from './stream-status.js';
import { useTimeline } from './timeline.js';
import { Tree } from './tree.js';

interface Selection {
  rootId: string;
  /** The tree's nodes do not say what the root asks for. */
  rootName?: string;
  selected: string;
}

export function TreeCard(selection: Selection): ReactNode {
  const tree = useTree(selection.rootId);
  const actions = (
    <>
      <TextFilter search param="find" label="Find in the tree" />
      <SelectFilter param="show" label="Show" options={{ '': 'All', open: 'Open', failed: 'Failed' }} />
    </>
  );
  return (
    <Card title="Tree and timeline" flush actions={tree.data && tree.data.items.length > 1 && actions}>
      <Loaded query={tree}>{(page) => <LiveTree page={page} {...selection} />}</Loaded>
    </Card>
  );
}

function LiveTree({ page: { items, after }, rootId, rootName, selected }: Selection & { page: TreePage }): ReactNode {
  const stream = useLive(rootId, after);
  const timeline = useTimeline(items);
  const { find = '', show } = usePlace().params;
  const [collapsed, setCollapsed] = useState<ReadonlySet<string>>(new Set());
  const rows = useMemo(() => {
    const words = find.trim().toLowerCase();
    const matches = ({ task_id, name, executor, state }: TreeNode): boolean =>
      (show === 'open' ? isOpen(state) : show !== 'failed' || FAILED.includes(state)) &&
      [task_id, name, executor].some((text) => text?.toLowerCase().includes(words));
    return rowsOf(items, matches, collapsed);
  }, [items, find, show, collapsed]);

  function toggle(taskId: string): void {
    const next = new Set(collapsed);
    if (!next.delete(taskId)) next.add(taskId);
    setCollapsed(next);
  }

  const open = items.filter(({ state }) => isOpen(state)).length;
  const failed = items.filter(({ state }) => FAILED.includes(state)).length;
  return (
    <>
      {rows.length === 0 ? (
        <Empty icon="search" title="No task of this tree matches" />
      ) : (
        <Tree
          rows={rows}
          rootName={rootName}
          timeline={timeline}
          selected={selected}
          onSelect={(task) => setParams({ task, version: null }, { replace: true })}
          onToggle={toggle}
        />
      )}
      <footer className="row tree-foot">
        <small>
          {plural(items.length, 'task')}, {formatNumber(open)} open{failed > 0 && `, ${formatNumber(failed)} failed`}
        </small>
        <StreamStatus state={stream} />
      </footer>
    </>
  );
}
