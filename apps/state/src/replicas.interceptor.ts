import { Injectable, type CallHandler, type ExecutionContext, type NestInterceptor } from '@nestjs/common';
import type { NatsContext } from '@nestjs/microservices';
import { from, lastValueFrom, type Observable } from 'rxjs';
import { subjects, type StateApi } from '#contracts';
import { Store } from './store.js';

/** What someone is told is stored. Leases, presence, rates' buckets and statistics are made anew or may be lost. */
const FACTS: (keyof StateApi)[] = [
  'commit',
  'debit',
  'bid',
  'recordAct',
  'putTeam',
  'putRates',
  'putPolicy',
  'putQuotas',
  'suspend',
  'resume',
  'orderAgent',
  'putToken',
  'revokeToken',
  'putCode',
  'takeCode',
  'putPush',
  'removePush',
  'moveMemory',
];

/** Has each request that stores a fact wait for Redis's replicas. */
@Injectable()
export class ReplicasInterceptor implements NestInterceptor {
  private readonly subjects = new Set(FACTS.map(subjects.state));

  constructor(private readonly store: Store) {}

  intercept(context: ExecutionContext, next: CallHandler<unknown>): Observable<unknown> {
    if (!this.subjects.has(context.switchToRpc().getContext<NatsContext>().getSubject())) return next.handle();
    return from(this.store.replicas.confirmed(() => lastValueFrom(next.handle())));
  }
}
