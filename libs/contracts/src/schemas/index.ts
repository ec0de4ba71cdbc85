export * from './checker.js';
export * from './inspect.js';
