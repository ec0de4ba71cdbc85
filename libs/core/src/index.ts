export { decide } from './decide.js';
export type { Decision, Facts, Gate, TaskChange, World } from './decision.js';
export { backlogsOf } from './dispatch/backlogs.js';
export { Conditions } from './dispatch/conditions.js';
export { Dispatcher, MAX_TURNS } from './dispatch/dispatcher.js';
export { reasonToReroute } from './negotiation/versions.js';
export type { Removal } from './retention.js';
export type { Lane } from './dispatch/pacing.js';
export { byPriority, userOf, type Turn } from './dispatch/turn.js';
