import { Controller, UseFilters } from '@nestjs/common';
import { MessagePattern } from '@nestjs/microservices';
import { quotasOver, subjects, type In, type Out } from '#contracts';
import { OutageFilter } from '../outage.filter.js';
import { Policies } from './policies.js';
import { QuotaLedger } from './quota-ledger.js';
import { Quotas, quotasIn } from './quotas.js';

/** Policies and quotas. */
@Controller()
@UseFilters(OutageFilter)
export class RulesController {
  constructor(
    private readonly policies: Policies,
    private readonly stored: Quotas,
    private readonly ledger: QuotaLedger,
  ) {}

  @MessagePattern(subjects.state('putPolicy'))
  putPolicy(request: In<'putPolicy'>): Out<'putPolicy'> {
    return this.policies.put(request);
  }

  @MessagePattern(subjects.state('policy'))
  policy(request: In<'policy'>): Out<'policy'> {
    return this.policies.get(request);
  }

  @MessagePattern(subjects.state('policyVersions'))
  policyVersions(request: In<'policyVersions'>): Out<'policyVersions'> {
    return this.policies.versions(request);
  }

  @MessagePattern(subjects.state('putQuotas'))
  async putQuotas(request: In<'putQuotas'>): Out<'putQuotas'> {
    await this.stored.put(request);
    return null;
  }

  @MessagePattern(subjects.state('quotas'))
  async quotas({ tenant }: In<'quotas'>): Out<'quotas'> {
    return (await this.stored.bySetter()).get(tenant) ?? [];
  }

  @MessagePattern(subjects.state('quotaUsage'))
  async quotaUsage(holders: In<'quotaUsage'>): Out<'quotaUsage'> {
    const quotas = quotasOver(quotasIn(await this.stored.bySetter(), holders.tenant), holders);
    return Promise.all(quotas.map((quota) => this.ledger.usage(holders.tenant, quota)));
  }

  @MessagePattern(subjects.state('debit'))
  debit(debits: In<'debit'>): Out<'debit'> {
    return Promise.all(debits.map((debit) => this.ledger.enter(debit)));
  }
}
