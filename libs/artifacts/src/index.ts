export { Artifacts, type Origin } from './artifacts.js';
export { fetchForReview } from './fetched.js';
export { Spill } from './spill.js';
