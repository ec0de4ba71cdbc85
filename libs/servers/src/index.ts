export { findOldestNats, findServers, locateServer, type Programs } from './finding/find.js';
export { startNats } from './running/nats.js';
export { endOrphans } from './running/orphans.js';
export { listProcesses } from './running/processes.js';
export { startRedis } from './running/redis.js';
export { startServer, type Server, type ServerOptions } from './running/server.js';
