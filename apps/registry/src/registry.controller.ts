import { Controller } from '@nestjs/common';
import { Ctx, MessagePattern, NatsContext, Payload } from '@nestjs/microservices';
import { ADMIN, GATEWAY, senderOf, subjects, type In, type Out, type RegistryApi } from '#contracts';
import { Mesh } from '#service';

@Controller()
export class RegistryController {
  constructor(private readonly mesh: Mesh) {}

  /** A worker repeats this to stay online. */
  @MessagePattern(subjects.registry('*', 'register'))
  async register(
    @Payload() request: In<'register', RegistryApi>,
    @Ctx() context: NatsContext,
  ): Out<'register', RegistryApi> {
    const { environment, agents, leaving } = request;
    const { bus, lease } = this.mesh;
    const { tenant } = ADMIN;
    const worker = senderOf(context.getSubject());
    const { changed, superseded } = await bus.state('register', {
      worker,
      tenant,
      environment,
      agents,
      ttl: leaving ? 0 : lease,
    });
    if (changed) this.mesh.broadcast(subjects.directoryChanged);
    return { tenant, lease, superseded };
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
