import { Controller } from '@nestjs/common';
import { Ctx, MessagePattern, NatsContext, Payload } from '@nestjs/microservices';
import { ADMIN, GATEWAY, senderOf, subjects, type RegistryApi } from '#contracts';
import { Mesh } from '#service';

type In<K extends keyof RegistryApi> = Parameters<RegistryApi[K]>[0];
type Out<K extends keyof RegistryApi> = Promise<ReturnType<RegistryApi[K]>>;

@Controller()
export class RegistryController {
  constructor(private readonly mesh: Mesh) {}

  /** A worker repeats this to stay online. */
  @MessagePattern(subjects.registry('*', 'register'))
  async register(@Payload() request: In<'register'>, @Ctx() context: NatsContext): Out<'register'> {
    const { environment, declarations, leaving } = request;
    const { bus, lease } = this.mesh;
    const { tenant } = ADMIN;
    const worker = senderOf(context.getSubject());
    const changed = await bus.state('register', {
      worker,
      tenant,
      environment,
      declarations,
      ttl: leaving ? 0 : lease,
    });
    if (changed) this.mesh.broadcast(subjects.directoryChanged);
    return { tenant, lease };
  }

  @MessagePattern(subjects.registry(GATEWAY, 'putTeam'))
  async putTeam(request: In<'putTeam'>): Out<'putTeam'> {
    await this.mesh.bus.state('putTeam', request);
    this.mesh.broadcast(subjects.directoryChanged);
    return null;
  }

  @MessagePattern(subjects.registry(GATEWAY, 'agents'))
  agents(request: In<'agents'>): Out<'agents'> {
    return this.mesh.bus.state('agents', request);
  }
}
