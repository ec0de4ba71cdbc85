import type { Gateway } from './gateway.js';

export type MemoryClient = object;

export function memoryClient(_gateway: Gateway): MemoryClient {
  return {};
}
