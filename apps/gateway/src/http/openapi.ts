import { applyDecorators } from '@nestjs/common';
import type { NestFastifyApplication } from '@nestjs/platform-fastify';
import { ApiBearerAuth, ApiExtraModels, ApiHeader, ApiResponse, ApiTags, DocumentBuilder } from '@nestjs/swagger';
import { getSchemaPath, SwaggerModule, type OpenAPIObject } from '@nestjs/swagger';
import { EventDto } from '../events/responses.js';
import { ProblemDto } from './responses.js';

export const PROBLEM = { 'application/problem+json': { schema: { $ref: getSchemaPath(ProblemDto) } } };

export function serveOpenApi(app: NestFastifyApplication): void {
  const base = new DocumentBuilder()
    .setTitle('Handbrain')
    .setVersion('1')
    .addBearerAuth({ type: 'http', bearerFormat: undefined })
    .build();
  // Built when first asked for, which keeps it out of the start-up time.
  let document: OpenAPIObject | undefined;
  app
    .getHttpAdapter()
    .getInstance()
    .get('/openapi.json', () => (document ??= SwaggerModule.createDocument(app, base)));
}

/** For a controller behind the token. */
export function ApiGroup(tag: string): ClassDecorator {
  return applyDecorators(
    ApiTags(tag),
    ApiBearerAuth(),
    ApiExtraModels(ProblemDto, EventDto),
    ApiResponse({
      status: 'default',
      description: 'A refusal. After 429 or 503, try again as Retry-After says.',
      content: PROBLEM,
    }),
  );
}

export function ApiEventStream(description: string): MethodDecorator {
  return applyDecorators(
    ApiHeader({ name: 'Last-Event-ID', required: false, description: 'Resumes after this event.' }),
    ApiResponse({
      status: 200,
      description,
      content: { 'text/event-stream': { schema: { $ref: getSchemaPath(EventDto) } } },
    }),
  );
}
