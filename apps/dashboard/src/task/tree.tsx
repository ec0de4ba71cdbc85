import { defaultRangeExtractor, useVirtualizer } from '@tanstack/react-virtual';
import { useEffect, useRef, type KeyboardEvent, type ReactNode } from 'react';
import { Icon, StateBadge } from '../kit/index.js';
import type { Row } from './rows.js';
import { Folds, Track, type Timeline } from './timeline.js';

const ROW_HEIGHT = 34;
const PAGE_ROWS = 12;

interface TreeProps {
  rows: Row[];
  rootName?: string;
  timeline: Timeline;
  selected: string;
  onSelect: (taskId: string) => void;
  onToggle: (taskId: string) => void;
}

/** Only the rows in view are in the page. The focus stays on the tree, and the keys move the selection. */
export function Tree({ rows, rootName, timeline, selected, onSelect, onToggle }: TreeProps): ReactNode {
  const element = useRef<HTMLDivElement>(null);
  const at = rows.findIndex(({ node }) => node.task_id === selected);
  const list = useVirtualizer({
    count: rows.length,
    getScrollElement: () => element.current,
    estimateSize: () => ROW_HEIGHT,
    overscan: 6,
    // A screen reader must find the selected row, even when it is scrolled away.
    rangeExtractor: (range) => [...new Set([...defaultRangeExtractor(range), Math.max(0, at)])].sort((a, b) => a - b),
  });

  // Not when rows come and go, which would take the scrolling from the reader.
  const revealed = useRef<string>(undefined);
  useEffect(() => {
    if (at < 0 || revealed.current === selected) return;
    revealed.current = selected;
    list.scrollToIndex(at);
  }, [list, at, selected]);

  function press(event: KeyboardEvent): void {
    const row = rows[at];
    const moveTo = (index: number): void => {
      const target = rows[Math.min(Math.max(index, 0), rows.length - 1)];
      if (target) onSelect(target.node.task_id);
    };
    const toggle = (): void => onToggle(selected);
    const actions: Partial<Record<string, () => void>> = {
      ArrowDown: () => moveTo(at + 1),
      ArrowUp: () => moveTo(at - 1),
      PageDown: () => moveTo(at + PAGE_ROWS),
      PageUp: () => moveTo(at - PAGE_ROWS),
      Home: () => moveTo(0),
      End: () => moveTo(Infinity),
      ArrowRight: row?.expanded === false ? toggle : () => moveTo(row?.expanded ? at + 1 : at),
      ArrowLeft: row?.expanded ? toggle : () => onSelect(row?.node.parent_id ?? selected),
    };
    const action = actions[event.key];
    if (!action || event.altKey || event.metaKey) return;
    event.preventDefault();
    action();
  }

  return (
    <div className="tree">
      <div className="tree-head" aria-hidden>
        <span>Task</span>
        <span>State</span>
        <span className="track">
          Runs
          <Folds timeline={timeline} labelled />
        </span>
        <span className="took">Time</span>
      </div>
      <div
        ref={element}
        role="tree"
        aria-label="Tasks of the tree"
        aria-activedescendant={at < 0 ? undefined : `node-${selected}`}
        tabIndex={0}
        onKeyDown={press}
      >
        <div style={{ height: list.getTotalSize() }}>
          {list.getVirtualItems().map(({ index, start }) => {
            const row = rows[index];
            if (!row) return null;
            const { node, level, position, siblings, expanded } = row;
            const name = node.name ?? rootName;
            return (
              <div
                key={node.task_id}
                id={`node-${node.task_id}`}
                role="treeitem"
                aria-level={level}
                aria-posinset={position}
                aria-setsize={siblings}
                aria-expanded={expanded}
                aria-selected={index === at}
                style={{ top: start, height: ROW_HEIGHT }}
                onClick={() => onSelect(node.task_id)}
              >
                <span
                  className="label"
                  style={{ paddingLeft: 14 * Math.min(level - 1, 8) }}
                  title={[name, node.executor, node.reason?.message].filter(Boolean).join('\n')}
                >
                  <span className="twist" onClick={() => expanded !== undefined && onToggle(node.task_id)}>
                    {expanded !== undefined && <Icon name="chevron" />}
                  </span>
                  <span className="clip">
                    <bdi>{name}</bdi> {node.executor !== name && <small>{node.executor}</small>}
                  </span>
                </span>
                <span>
                  <StateBadge state={node.state} />
                </span>
                <Track node={node} timeline={timeline} />
              </div>
            );
          })}
        </div>
      </div>
    </div>
  );
}
