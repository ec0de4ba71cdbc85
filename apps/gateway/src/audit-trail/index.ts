import { AuditTrailController } from './audit-trail.controller.js';

export { recordActs } from './recording.js';

export const auditTrail = { controllers: [AuditTrailController] };
