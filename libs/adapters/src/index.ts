export type { Deferred } from './adapter.js';
export { loadAgents, readAgents } from './loading/load.js';
export { checkAgents } from './loading/module.js';
export { toolboxOf } from './tools/toolbox.js';
