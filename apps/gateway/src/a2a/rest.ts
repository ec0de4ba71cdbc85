import type { FastifyRequest } from 'fastify';
import { Refusal } from '#contracts';
import { parsed } from '#contracts/a2a';
import { isObject } from '#contracts/dto';

const TASK = 'tasks/(?<id>[^/:]+)';
const CONFIGS = 'tasks/(?<taskId>[^/]+)/pushNotificationConfigs';

/** A request of HTTP+JSON has the fields of its JSON-RPC method, in its path, and its query or body. */
const ROUTES = Object.entries({
  SendMessage: 'POST message:send',
  SendStreamingMessage: 'POST message:stream',
  GetTask: `GET ${TASK}`,
  ListTasks: 'GET tasks',
  CancelTask: `POST ${TASK}:cancel`,
  // The specification's prose says one, and its proto the other.
  SubscribeToTask: `(?:GET|POST) ${TASK}:subscribe`,
  CreateTaskPushNotificationConfig: `POST ${CONFIGS}`,
  ListTaskPushNotificationConfigs: `GET ${CONFIGS}`,
  GetTaskPushNotificationConfig: `GET ${CONFIGS}/(?<id>.+)`,
  DeleteTaskPushNotificationConfig: `DELETE ${CONFIGS}/(?<id>.+)`,
  GetExtendedAgentCard: 'GET extendedAgentCard',
}).map(([method, route]) => ({ method, pattern: new RegExp(`^${route}$`) }));

export const REST_STATUS: Partial<Record<string, number>> = {
  CreateTaskPushNotificationConfig: 201,
  DeleteTaskPushNotificationConfig: 204,
};

/** Nothing for a path that the binding does not have. */
export function asRpc(
  { method: verb, query, body = {} }: FastifyRequest,
  path: string,
): { method: string } | undefined {
  const line = `${verb} ${path}`;
  const route = ROUTES.find(({ pattern }) => pattern.test(line));
  if (!route) return undefined;
  if (!isObject(body)) throw new Refusal('invalid_request', 'The body must be a JSON object');
  // In a query all is text, and the codecs would take "false" for true and a state's number for none.
  const fields = Object.entries(query as Record<string, string>).map(([name, text]): [string, unknown] => [
    name,
    /^(includeArtifacts|include_artifacts|status)$/.test(name) ? (parsed(text) ?? text) : text,
  ]);
  const params = {
    ...Object.fromEntries(fields.filter(([, value]) => value !== '')),
    ...body,
    ...route.pattern.exec(line)?.groups,
  };
  const request = { jsonrpc: '2.0', id: null, method: route.method, params };
  return request;
}
