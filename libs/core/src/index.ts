export { decide } from './decide.js';
export type { Decision, Facts, TaskChange, World } from './decision.js';
