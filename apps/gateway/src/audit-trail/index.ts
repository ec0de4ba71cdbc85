import type { NestFastifyApplication } from '@nestjs/platform-fastify';

export const auditTrail = { controllers: [] };

export function recordActs(_app: NestFastifyApplication): void {
  return;
}
