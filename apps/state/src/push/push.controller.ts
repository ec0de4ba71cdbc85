import { Controller, UseFilters } from '@nestjs/common';
import { MessagePattern } from '@nestjs/microservices';
import { subjects, type In, type Out } from '#contracts';
import { OutageFilter } from '../outage.filter.js';
import { PushConfigs } from './configs.js';
import { PushDeliveries } from './deliveries.js';

@Controller()
@UseFilters(OutageFilter)
export class PushController {
  constructor(
    private readonly configs: PushConfigs,
    private readonly deliveries: PushDeliveries,
  ) {}

  @MessagePattern(subjects.state('putPush'))
  async put(request: In<'putPush'>): Out<'putPush'> {
    await this.configs.put(request);
    return null;
  }

  @MessagePattern(subjects.state('pushConfigs'))
  list(request: In<'pushConfigs'>): Out<'pushConfigs'> {
    return this.configs.list(request);
  }

  @MessagePattern(subjects.state('removePush'))
  remove(request: In<'removePush'>): Out<'removePush'> {
    return this.configs.remove(request);
  }

  @MessagePattern(subjects.state('takePushes'))
  take(request: In<'takePushes'>): Out<'takePushes'> {
    return this.deliveries.take(request);
  }

  @MessagePattern(subjects.state('renewPushes'))
  async renew(request: In<'renewPushes'>): Out<'renewPushes'> {
    await this.deliveries.renew(request);
    return null;
  }

  @MessagePattern(subjects.state('settlePush'))
  async settle(request: In<'settlePush'>): Out<'settlePush'> {
    await this.deliveries.settle(request);
    return null;
  }
}
