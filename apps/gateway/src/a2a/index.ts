import { Controller, Delete, Get, Inject, Post, Res } from '@nestjs/common';
import { ApiExcludeController } from '@nestjs/swagger';
import type { FastifyReply } from 'fastify';
import { Mesh } from '#service';
import { Trail } from '../audit-trail/index.js';
import { Backend } from '../backend.js';
import { Feed } from '../events/feed.js';
import { Holds } from '../events/holds.js';
import { SessionReader } from '../events/session-reader.js';
import { ForReaders } from '../http/auth.js';
import { Pushes } from '../push/index.js';
import { SETTINGS, type GatewaySettings } from '../settings.js';
import { Tasks } from '../tasks/tasks.js';
import type { Services } from './call.js';

/** The SDK loads with the first call. */
export const a2aServer = (): Promise<typeof import('./server.js')> => import('./server.js');

/** Any reader may come in, as reads are also sent by POST. Each agent's card describes it, in place of OpenAPI. */
@ApiExcludeController()
@Controller('a2a/:name')
export class A2aController {
  private readonly services: Services;

  constructor(
    backend: Backend,
    feed: Feed,
    holds: Holds,
    pushes: Pushes,
    reader: SessionReader,
    tasks: Tasks,
    trail: Trail,
    { log }: Mesh,
    @Inject(SETTINGS) settings: GatewaySettings,
  ) {
    this.services = {
      backend,
      feed,
      holds,
      pushes,
      reader,
      tasks,
      trail,
      log,
      publicUrl: settings.HANDBRAIN_PUBLIC_URL,
    };
  }

  @Get('*')
  @ForReaders()
  get(@Res() reply: FastifyReply): Promise<void> {
    return this.post(reply);
  }

  @Post(['', '*'])
  @ForReaders()
  async post(@Res() reply: FastifyReply): Promise<void> {
    await (await a2aServer()).serve(this.services, reply);
  }

  @Delete('*')
  @ForReaders()
  delete(@Res() reply: FastifyReply): Promise<void> {
    return this.post(reply);
  }
}
