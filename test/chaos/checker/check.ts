import { CANCELS } from './cancels.js';
import { ENDINGS } from './endings.js';
import { EVENTS } from './events.js';
import { LIMITS } from './limits.js';
import { resumesInTime } from './recovery.js';
import { STEPS } from './steps.js';
import type { View, Violation } from './view.js';

/** Pure: it knows the mesh only by what clients and agents wrote down, and by what the API said at the end. */
export function check(view: View): Violation[] {
  const checks = [...ENDINGS, ...STEPS, ...EVENTS, ...LIMITS, ...CANCELS, ...(view.setup.timed ? [resumesInTime] : [])];
  return checks.flatMap((one) => [...one(view)]);
}
