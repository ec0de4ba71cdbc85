import { setTimeout as delay } from 'node:timers/promises';
import type { Crowd } from '../clients/crowd.js';
import type { Fault } from '../history.js';
import type { Random } from '../random.js';
import type { Stage } from '../stage/stage.js';
import { anchor } from './anchors.js';
import { SPANS, type Kind } from './kind.js';
import { OF_NATS } from './nats.js';
import { OF_REDIS } from './redis.js';
import { OF_CONNECTIONS, OF_PROCESSES } from './services.js';

export const KINDS = [...OF_PROCESSES, ...OF_CONNECTIONS, ...OF_REDIS, ...OF_NATS];

/** In leases. It is past the two in which work must resume, so that the healing cannot be what saves it. */
const LONGEST = 2.2;

/** How long work may stand still after a healing before the suite ends. */
export const patienceFor = (lease: number): number => 60_000 + 4 * lease;

const within = (millis: number, done: Promise<unknown>): Promise<boolean> =>
  Promise.race([done.then(() => true), delay(Math.max(millis, 0), false, { ref: false })]);

/** Brings about one fault, heals it, and waits until the mesh is whole again. */
export async function strike(stage: Stage, crowd: Crowd, kind: Kind, random: Random, faults: Fault[]): Promise<void> {
  const { lease } = stage;
  const { name, redundant, span } = kind;
  const [least, most] = SPANS[span];
  const label = `fault-${faults.length + 1}`;
  const release = await anchor(stage, crowd, label);
  const blow = await kind.aim(stage, random);

  const [{ target, stopped }, began] = [blow, Date.now()];
  const fault: Fault = { kind: name, target, redundant, began, healed: began, probes: [[], []], stopped };
  faults.push(fault);
  await blow.hit();
  const anchors = release();
  const first = crowd.probe(`${label}-during`);
  fault.probes[0] = first.refs;
  await delay(lease * (least + random.next() * (most - least)));
  if (redundant && (span === 'gone' || span === 'long')) await within(began + LONGEST * lease - Date.now(), first.done);
  await blow.heal();
  fault.healed = Date.now();

  const second = crowd.probe(`${label}-after`);
  fault.probes[1] = second.refs;
  if (!(await within(patienceFor(lease), Promise.all([anchors, first.done, second.done]))))
    throw new Error('Work has not resumed');
  await blow.after?.();
  await stage.whole();
}
