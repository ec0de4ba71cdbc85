import type { Gateway } from './gateway.js';

export type ArtifactsClient = object;

export function artifactsClient(_gateway: Gateway): ArtifactsClient {
  return {};
}
