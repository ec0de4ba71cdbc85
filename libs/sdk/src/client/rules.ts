import type { Gateway } from './gateway.js';

export type RulesClient = object;

export function rulesClient(_gateway: Gateway): RulesClient {
  return {};
}
