import { Controller, UseFilters } from '@nestjs/common';
import { MessagePattern } from '@nestjs/microservices';
import { EMPTY_DIRECTORY, subjects, type In, type Out } from '#contracts';
import { Orders } from '../orders.js';
import { OutageFilter } from '../outage.filter.js';
import { Agents } from './agents.js';
import { Auditor } from './audit.js';
import { DirectoryStore } from './directory.js';

/** Who and what is in the mesh: agents, teams, and operators' orders. */
@Controller()
@UseFilters(OutageFilter)
export class DirectoryController {
  constructor(
    private readonly store: DirectoryStore,
    private readonly agents: Agents,
    private readonly auditor: Auditor,
    private readonly orders: Orders,
  ) {}

  @MessagePattern(subjects.state('register'))
  register(request: In<'register'>): Out<'register'> {
    return this.agents.register(request);
  }

  @MessagePattern(subjects.state('expireWorkers'))
  expireWorkers(): Out<'expireWorkers'> {
    return this.agents.expireWorkers();
  }

  @MessagePattern(subjects.state('workers'))
  workers({ tenant }: In<'workers'>): Out<'workers'> {
    return this.agents.workers(tenant);
  }

  @MessagePattern(subjects.state('putTeam'))
  async putTeam({ tenant, team }: In<'putTeam'>): Out<'putTeam'> {
    await this.store.putTeam(tenant, team);
    return null;
  }

  @MessagePattern(subjects.state('putRates'))
  async putRates(request: In<'putRates'>): Out<'putRates'> {
    await this.orders.putRates(request);
    return null;
  }

  @MessagePattern(subjects.state('suspend'))
  async suspend(request: In<'suspend'>): Out<'suspend'> {
    await this.orders.suspend(request);
    return null;
  }

  @MessagePattern(subjects.state('resume'))
  resume(request: In<'resume'>): Out<'resume'> {
    return this.orders.resume(request);
  }

  @MessagePattern(subjects.state('orderAgent'))
  async orderAgent(order: In<'orderAgent'>): Out<'orderAgent'> {
    await this.agents.order(order);
    return null;
  }

  @MessagePattern(subjects.state('audit'))
  audit(request: In<'audit'>): Out<'audit'> {
    return this.auditor.audit(request);
  }

  @MessagePattern(subjects.state('directories'))
  directories(): Out<'directories'> {
    return this.store.directories();
  }

  @MessagePattern(subjects.state('directory'))
  async directory({ tenant }: In<'directory'>): Out<'directory'> {
    return new Map(await this.store.directories()).get(tenant) ?? EMPTY_DIRECTORY;
  }
}
