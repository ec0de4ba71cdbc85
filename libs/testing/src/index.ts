// `handbrain/testing`. Whatever is named here is promised.
export { loadAgents } from '#adapters';
export type { TestMesh, TestMeshOptions } from './api.js';
export { createTestMesh } from './test-mesh.js';
