export { examineArtifacts, type ArtifactFacts } from './artifacts.js';
export type { RedisNode } from './node.js';
export { examineRedis, type RedisFacts } from './redis.js';
