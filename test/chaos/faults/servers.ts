import { basename } from 'node:path';
import type { Backing } from '../../support/mesh.js';
import { freezing, verify, type Blow, type Kind } from './kind.js';

export const nameOf = (node: Backing): string => basename(node.options.dir);

/** After so long, `Backing` kills a server that was asked to stop. */
const STOP_TIMEOUT = 10_000;

function restarting(node: Backing): Blow {
  let took: Promise<number>;
  return {
    target: nameOf(node),
    hit() {
      const began = Date.now();
      took = node.stop().then(() => Date.now() - began);
    },
    async heal() {
      const millis = await took;
      await node.start();
      verify(millis < STOP_TIMEOUT, `${nameOf(node)} stopped by itself`);
    },
  };
}

const freeze = (node: Backing): Blow => freezing(nameOf(node), node.server.pid);

/** What can befall any server. `stop` resolves only once the process is gone. */
export const WAYS = {
  kill: {
    span: 'gone',
    blow: (node) => ({ target: nameOf(node), hit: () => node.stop('SIGKILL'), heal: () => node.start() }),
  },
  pause: { span: 'brief', blow: freeze },
  freeze: { span: 'long', blow: freeze },
  restart: { span: 'instant', blow: restarting },
} satisfies Record<string, { span: Kind['span']; blow: (node: Backing) => Blow }>;

export type Way = keyof typeof WAYS;
export const ALL_WAYS = Object.keys(WAYS) as Way[];

/** Heals only once `isOver` has resolved, and in any case. */
export const lasting = (blow: Blow, isOver: () => Promise<unknown>): Blow => ({
  ...blow,
  heal: () => isOver().finally(blow.heal),
});
