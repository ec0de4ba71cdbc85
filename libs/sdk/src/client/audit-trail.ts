import type { AuditEntry, AuditFilter, Page, PageQuery } from '#contracts';
import { get } from './calls.js';
import type { Gateway } from './gateway.js';
import { request } from './request.js';

export interface AuditTrailClient {
  /** Who did what on whose behalf, newest first. It takes an administrator's or a viewer's token. */
  audit: (query?: AuditFilter & PageQuery) => Promise<Page<AuditEntry>>;
}

export function auditTrailClient(gateway: Gateway): AuditTrailClient {
  return { audit: (query) => request(gateway, get('/v1/audit', query)) };
}
