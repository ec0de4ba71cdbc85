import { Controller, Get } from '@nestjs/common';
import { ApiOkResponse, ApiOperation, ApiTags } from '@nestjs/swagger';
import { Refusal } from '#contracts';
import { dependsOn, Mesh } from '#service';
import { HealthDto } from './http/responses.js';

@ApiTags('health')
@Controller()
export class HealthController {
  constructor(private readonly mesh: Mesh) {
    dependsOn(mesh.name, 'partitions', () => this.ready().then(() => true));
  }

  @Get('healthz')
  @ApiOperation({ summary: 'The gateway runs' })
  @ApiOkResponse({ type: HealthDto })
  health(): HealthDto {
    return { status: 'ok' };
  }

  @Get('readyz')
  @ApiOperation({ summary: 'NATS and state answer, and every partition has an owner. Otherwise 503.' })
  @ApiOkResponse({ type: HealthDto })
  async ready(): Promise<HealthDto> {
    const { partitions, owned } = await this.mesh.bus.state('mesh', {});
    if (owned < partitions)
      throw new Refusal('unavailable', `Only ${owned} of ${partitions} partitions have a runtime`);
    return { status: 'ok' };
  }
}
