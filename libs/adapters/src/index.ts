export { loadAgents } from './load.js';
export { checkAgents } from './module.js';
export { toolboxOf } from './tools/toolbox.js';
