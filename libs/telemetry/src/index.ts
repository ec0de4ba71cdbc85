export type { Logger } from 'pino';
export { createLogger, LOG_LEVELS, type About } from './logger.js';
