export { loadAgents } from './load.js';
export { checkAgents } from './module.js';
