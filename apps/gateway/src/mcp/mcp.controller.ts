import { All, Controller, Inject, Res } from '@nestjs/common';
import { ApiExcludeController } from '@nestjs/swagger';
import type { FastifyReply } from 'fastify';
import type { Bearer } from '#contracts';
import { Mesh } from '#service';
import { Trail } from '../audit-trail/index.js';
import { Backend } from '../backend.js';
import { CallerWithRole, ForReaders } from '../http/auth.js';
import { SETTINGS, type GatewaySettings } from '../settings.js';
import { Tasks } from '../tasks/tasks.js';

/** The SDK loads with the first call. */
export const mcpServer = (): Promise<typeof import('./server.js')> => import('./server.js');

/** MCP describes itself, and so is not in the OpenAPI document. */
@ApiExcludeController()
@Controller('mcp')
export class McpController {
  constructor(
    private readonly mesh: Mesh,
    private readonly backend: Backend,
    private readonly tasks: Tasks,
    private readonly trail: Trail,
    @Inject(SETTINGS) private readonly settings: GatewaySettings,
  ) {}

  @All()
  @ForReaders()
  async serve(@CallerWithRole() by: Bearer, @Res() reply: FastifyReply): Promise<void> {
    const { mesh, backend, tasks, trail, settings } = this;
    const { serve } = await mcpServer();
    await serve({ by, reply, log: mesh.log, backend, tasks, trail, settings });
  }
}
