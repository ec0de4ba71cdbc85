export { loadAgents } from '#adapters';
export type { TestEvent, TestMesh, TestMeshOptions } from './api.js';
export { createTestMesh } from './test-mesh.js';
