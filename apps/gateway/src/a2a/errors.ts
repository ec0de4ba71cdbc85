import * as errors from '@a2a-js/sdk/errors';
import { errorPacket, type Mesh } from '#service';
import { REFUSAL_STATUS, type RefusalCode } from '#contracts';

const { A2A_ERROR_CODE, A2AError, RequestMalformedError } = errors;

/** One failure, in the form of each binding. */
export interface Fault {
  rpc: { status: number; error: object };
  rest: { status: number; error: object };
  /** In seconds. */
  retryAfter?: number;
}

/** The refusals that A2A has an error for. */
const KINDS: Partial<Record<RefusalCode, typeof RequestMalformedError>> = {
  not_found: errors.TaskNotFoundError,
  forbidden_move: errors.UnsupportedOperationError,
  invalid_request: RequestMalformedError,
  malformed_json: RequestMalformedError,
  invalid_answer: RequestMalformedError,
  idempotency_conflict: RequestMalformedError,
  not_a_member: RequestMalformedError,
  unknown_capability: RequestMalformedError,
};

/** The rest keep their HTTP status in both bindings, so that whatever lies between can act on it. */
const STATUS_NAMES: Partial<Record<number, string>> = {
  401: 'UNAUTHENTICATED',
  403: 'PERMISSION_DENIED',
  404: 'NOT_FOUND',
  413: 'INVALID_ARGUMENT',
  429: 'RESOURCE_EXHAUSTED',
  503: 'UNAVAILABLE',
};
/** JSON-RPC leaves it to each server. */
const SERVER_ERROR = -32_000;

function ofA2a(error: Error, code?: number): Fault {
  const status = errors.restStatusFor(error);
  const rpc = errors.toJsonRpcError(error);
  return {
    rpc: { status: 200, error: { ...rpc, code: code ?? rpc.code } },
    rest: { status, error: errors.toRestErrorBody(error, status).error },
  };
}

export function faultOf(error: unknown, log: Mesh['log']): Fault {
  if (error instanceof A2AError) return ofA2a(error);
  const { code, message, wait = 1000 } = errorPacket(error, log);
  const Kind = KINDS[code];
  if (Kind)
    return ofA2a(
      new Kind({ message, metadata: { code } }),
      code === 'malformed_json' ? A2A_ERROR_CODE.PARSE_ERROR : undefined,
    );
  const status = code === 'unknown_agent' ? 404 : REFUSAL_STATUS[code];
  const details = [
    { '@type': errors.ERROR_INFO_TYPE, domain: 'handbrain', reason: code.toUpperCase(), metadata: { code } },
  ];
  return {
    rpc: {
      status,
      error: { code: status === 500 ? A2A_ERROR_CODE.INTERNAL_ERROR : SERVER_ERROR, message, data: details },
    },
    rest: { status, error: { code: status, status: STATUS_NAMES[status] ?? 'INTERNAL', message, details } },
    retryAfter: status === 429 || status === 503 ? Math.ceil(wait / 1000) : undefined,
  };
}
