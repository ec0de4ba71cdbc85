import { A2A_CONTENT_TYPE, A2A_PROTOCOL_VERSION } from '@a2a-js/sdk';
import { A2A_LEGACY_PROTOCOL_VERSION as LEGACY, isV1JsonRpcMethod } from '@a2a-js/sdk/compat/v0_3';
import { ContentTypeNotSupportedError, VersionNotSupportedError } from '@a2a-js/sdk/errors';
import type { FastifyRequest } from 'fastify';
import { isDeeper, MAX_DEPTH, tooDeep } from '#contracts';
import { JSON_TYPE } from '#contracts/a2a';
import { isObject } from '#contracts/dto';
import type { Call } from './call.js';
import { INTERFACES } from './card.js';

// What a request asks for, and whether it speaks A2A at all.

/** Below the agent's URL. It is empty for JSON-RPC. */
export const pathOf = ({ params }: FastifyRequest): string =>
  ((params as { '*'?: string })['*'] ?? '').replace(/^\/+/, '');

export const idOf = ({ body }: FastifyRequest): unknown =>
  isObject(body) && ['string', 'number'].includes(typeof body.id) ? body.id : null;

/** Without one, the specification has it be 0.3. A patch number does not count. */
export function versionOf({ headers, query }: FastifyRequest): string {
  const given = headers['a2a-version'] || (query as Record<string, string>)['A2A-Version'] || LEGACY;
  return String(given).replace(/^(\d+\.\d+)\.\d+$/, '$1');
}

export const isJson = ({ headers }: FastifyRequest): boolean =>
  /^application\/(a2a\+)?json\s*(;|$)/i.test(headers['content-type'] ?? JSON_TYPE);

export const notJson = (): Error =>
  new ContentTypeNotSupportedError(`The Content-Type must be ${JSON_TYPE} or ${A2A_CONTENT_TYPE}`);

export function assertSpoken({ reply: { request }, version }: Call, binding: string): void {
  const { body } = request;
  if (body !== undefined && !isJson(request)) throw notJson();
  if (isDeeper(body, MAX_DEPTH)) throw tooDeep('The body');
  const isSpoken = INTERFACES.some((one) => one.protocolBinding === binding && one.protocolVersion === version);
  if (!isSpoken || (version === LEGACY && isObject(body) && isV1JsonRpcMethod(body.method)))
    throw new VersionNotSupportedError(
      `This call is not one of A2A ${version}. Send "A2A-Version: ${A2A_PROTOCOL_VERSION}".`,
    );
}
