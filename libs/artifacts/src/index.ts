export { Artifacts, type ChunkCalls } from './artifacts.js';
export { Spill } from './spill.js';
