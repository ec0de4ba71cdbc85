import { AuditTrailController } from './audit-trail.controller.js';

export { recordActs } from './recording.js';
export { Trail } from './trail.js';

export const auditTrail = { controllers: [AuditTrailController] };
