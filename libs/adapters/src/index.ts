export { loadAgents } from './load.js';
