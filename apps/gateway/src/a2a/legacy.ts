import { isObject } from '#contracts/dto';

// Where the SDK's translation leaves out what clients of 0.3 count on.

/** A send blocks unless it says otherwise, also if it has a configuration. */
export function withDefaults(request: Record<string, unknown>): Record<string, unknown> {
  const { params } = request;
  if (!isObject(params) || !isObject(params.configuration)) return request;
  const configuration = { ...params.configuration, blocking: params.configuration.blocking ?? true };
  return { ...request, params: { ...params, configuration } };
}

/** A send's stream ends at a question, so that event is `final`. */
export function withFinal<Answer extends { result?: unknown }>(request: unknown, answer: Answer): Answer {
  const { result } = answer;
  const isSend = isObject(request) && request.method === 'message/stream';
  const asks =
    isObject(result) && 'final' in result && isObject(result.status) && result.status.state === 'input-required';
  return isSend && asks ? { ...answer, result: { ...result, final: true } } : answer;
}
