export { backUp, type Job, type Summary } from './backup.js';
export { checkBackup, restore } from './restore.js';
