export * from './channels.js';
export * from './check.js';
export * from './context.js';
export * as field from './fields.js';
export { Optional, Required } from './fields.js';
export * from './task.js';
export * from './team.js';
