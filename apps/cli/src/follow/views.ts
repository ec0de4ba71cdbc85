import { createLogUpdate } from 'log-update';
import type { TaskEvent } from '#contracts';
import { colorsFor } from '../terminal/style.js';
import { draw } from './draw.js';
import { plainLines } from './plain.js';
import type { Tree } from './tree.js';

const FRAME_MILLIS = 100;
const RECONNECTING = 'Lost the connection to the mesh. Reconnecting...';

export const connectionText = (connected: boolean): string => (connected ? 'Connected again.' : RECONNECTING);

export interface View {
  event: (event: TaskEvent) => void;
  gap: (detail: string) => void;
  connection: (connected: boolean) => void;
  close: () => void;
}

/** Redraws the tree in place, and leaves its last frame on the screen. */
export function liveView(tree: Tree, output: NodeJS.WriteStream, data?: string): View {
  const update = createLogUpdate(output);
  const colors = colorsFor(output);
  let missed: string | undefined;
  let connected = true;
  let timer: NodeJS.Timeout | undefined;

  const render = (): void => {
    clearTimeout(timer);
    timer = undefined;
    // The cursor takes a row. The last column stays free, as terminals differ on what follows a write to it.
    const size = { rows: Math.max(1, (output.rows || 24) - 1), columns: Math.max(1, (output.columns || 80) - 1) };
    update(draw(tree.top, { ...size, colors, data }, connected ? missed : RECONNECTING).join('\n'));
  };
  const schedule = (): void => {
    timer ??= setTimeout(render, FRAME_MILLIS);
  };
  output.on('resize', schedule);
  schedule();

  return {
    event(event) {
      tree.apply(event);
      schedule();
    },
    gap(detail) {
      missed = detail;
      schedule();
    },
    connection(now) {
      connected = now;
      schedule();
    },
    close() {
      output.off('resize', schedule);
      render();
      update.done();
    },
  };
}

/** Prints a line for each thing that happens. */
export function plainView(tree: Tree, output: NodeJS.WriteStream, data?: string): View {
  const print = (text: string): void => void output.write(`${text}\n`);
  return {
    event: (event) => print(plainLines(event, tree.apply(event), data).join('\n')),
    gap: print,
    connection: (connected) => print(connectionText(connected)),
    close: () => undefined,
  };
}
