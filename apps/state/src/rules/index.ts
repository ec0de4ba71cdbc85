import { Policies } from './policies.js';
import { QuotaLedger } from './quota-ledger.js';
import { Quotas } from './quotas.js';
import { RulesController } from './rules.controller.js';

export const rules = { controllers: [RulesController], providers: [Policies, Quotas, QuotaLedger] };
