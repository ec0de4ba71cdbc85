export type { Deferred } from './adapter.js';
export { loadAgents, readAgents } from './load.js';
export { checkAgents } from './module.js';
export { toolboxOf } from './tools/toolbox.js';
