import { Controller } from '@nestjs/common';
import { Ctx, MessagePattern, NatsContext, Payload } from '@nestjs/microservices';
import { assertMayServe, GATEWAY, partitionOf, subjects, type In, type Out, type RegistryApi } from '#contracts';
import { assertDeclarable } from '#contracts/schemas';
import { checked, Mesh, Workers } from '#service';
import { posting, registration } from './requests.js';

@Controller()
export class RegistryController {
  constructor(
    private readonly mesh: Mesh,
    private readonly workers: Workers,
  ) {}

  /** A worker repeats this to stay online. */
  @MessagePattern(subjects.registry('*', 'register'))
  async register(@Payload() payload: unknown, @Ctx() context: NatsContext): Out<'register', RegistryApi> {
    const identity = await this.workers.identify(context.getSubject());
    const { environment, agents, leaving } = checked(registration, payload);
    for (const { declaration } of agents) assertMayServe(identity, declaration.agent_id);
    assertDeclarable(agents);
    const { bus, lease } = this.mesh;
    const { worker, tenant } = identity;
    const { changed, superseded } = await bus.state('register', {
      worker,
      tenant,
      environment,
      agents,
      ttl: leaving ? 0 : lease,
    });
    if (changed) this.mesh.broadcast(subjects.directoryChanged);
    return { tenant, lease, partitions: await this.mesh.partitionCount(), superseded };
  }

  /** The runtime checks the claim when it takes the result. */
  @MessagePattern(subjects.registry('*', 'post'))
  async post(@Payload() payload: unknown, @Ctx() context: NatsContext): Out<'post', RegistryApi> {
    const { worker } = await this.workers.identify(context.getSubject());
    const request = checked(posting, payload);
    const { task_id } = request.data;
    await this.mesh.bus.leave(worker, partitionOf(task_id, await this.mesh.partitionCount()), task_id, request);
    return null;
  }

  @MessagePattern(subjects.registry(GATEWAY, 'putTeam'))
  putTeam(request: In<'putTeam'>): Out<'putTeam'> {
    return this.announce(this.mesh.bus.state('putTeam', request));
  }

  @MessagePattern(subjects.registry(GATEWAY, 'putRates'))
  putRates(request: In<'putRates'>): Out<'putRates'> {
    return this.announce(this.mesh.bus.state('putRates', request));
  }

  @MessagePattern(subjects.registry(GATEWAY, 'putPolicy'))
  putPolicy(request: In<'putPolicy'>): Out<'putPolicy'> {
    return this.announce(this.mesh.bus.state('putPolicy', request));
  }

  @MessagePattern(subjects.registry(GATEWAY, 'putQuotas'))
  putQuotas(request: In<'putQuotas'>): Out<'putQuotas'> {
    return this.announce(this.mesh.bus.state('putQuotas', request));
  }

  @MessagePattern(subjects.registry(GATEWAY, 'suspend'))
  suspend(request: In<'suspend'>): Out<'suspend'> {
    return this.announce(this.mesh.bus.state('suspend', request));
  }

  @MessagePattern(subjects.registry(GATEWAY, 'resume'))
  resume(request: In<'resume'>): Out<'resume'> {
    return this.announce(this.mesh.bus.state('resume', request));
  }

  @MessagePattern(subjects.registry(GATEWAY, 'orderAgent'))
  orderAgent(request: In<'orderAgent'>): Out<'orderAgent'> {
    return this.announce(this.mesh.bus.state('orderAgent', request));
  }

  private async announce<T>(change: Promise<T>): Promise<T> {
    const answer = await change;
    this.mesh.broadcast(subjects.directoryChanged);
    return answer;
  }
}
