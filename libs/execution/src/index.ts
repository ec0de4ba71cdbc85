export { serve, type ServedAgent } from './agents.js';
export type { Execution } from './execution.js';
export type { Host, Unsigned } from './host.js';
export { isOver, Runner } from './runner.js';
export type { Turn } from './turn.js';
