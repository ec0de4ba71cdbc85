import type { Gateway } from './gateway.js';

export type AuditTrailClient = object;

export function auditTrailClient(_gateway: Gateway): AuditTrailClient {
  return {};
}
