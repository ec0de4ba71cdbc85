import { Controller, UseFilters } from '@nestjs/common';
import { MessagePattern } from '@nestjs/microservices';
import { subjects, type In, type Out } from '#contracts';
import { keys } from '../keys.js';
import { OutageFilter } from '../outage.filter.js';
import { Store, type Script } from '../store.js';
import { HOME, kindIndex, trailKeys } from './places.js';
import { readTrail } from './reading.js';

const RECORD = `
redis.call('ZADD', KEYS[1], 0, ARGV[2])
redis.call('SADD', KEYS[2], ARGV[1])`;

@Controller()
@UseFilters(OutageFilter)
export class AuditTrailController {
  private readonly add: Script<null>;

  constructor(private readonly store: Store) {
    this.add = store.script('recordAct', 2, RECORD);
  }

  @MessagePattern(subjects.state('recordAct'))
  record({ tenant, kind, member }: In<'recordAct'>): Out<'recordAct'> {
    const name = kindIndex(tenant, kind);
    return this.add(keys.index(HOME, name), keys.trails(HOME), name, member);
  }

  @MessagePattern(subjects.state('auditTrail'))
  read(request: In<'auditTrail'>): Out<'auditTrail'> {
    return readTrail(this.store.redis, trailKeys(request.tenant, this.store.partitions), request);
  }
}
