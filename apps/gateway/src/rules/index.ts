import { PolicyController } from './policy.controller.js';
import { QuotasController } from './quotas.controller.js';

export const rules = { controllers: [PolicyController, QuotasController] };
