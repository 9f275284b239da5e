// What the errors of EVM nodes and providers mean. They share few codes, so some are known by their words.
import { EvmError, type EvmFailure } from '@pawl/actors';

const NO_SUCH_METHOD = -32601;
/** EIP-1474's code, which providers also use for an answer that would be too large. */
const LIMIT_EXCEEDED = -32005;
/** An HTTP status, which some providers also give as the JSON-RPC code. */
const TOO_MANY_REQUESTS = 429;
const SERVICE_UNAVAILABLE = 503;
/** Besu and Erigon have a code for a tag that they cannot resolve yet. Geth has only words, and others answer null. */
const UNKNOWN_BLOCK = -39001;

/** Geth's code for a call that reverted. Others have only words. */
const CALL_REVERTED = 3;

const REVERTED = /revert|invalid opcode|EVM error|VM execution error/i;
const UNRESOLVED = /(block|header) not found|unknown block/i;
const RATE_LIMIT = /rate.?limit|too many requests|request (rate|limit|count)|per second/i;
const TOO_LARGE = /results|size|range/i;
const NULL_ROUND = /null round/i;

/** What came back for a call that failed. */
export interface Reply {
  /** Null if not even the response's headers arrived. */
  readonly response: Pick<Response, 'status' | 'headers'> | null;
  /** Null unless it is a JSON-RPC error. */
  readonly code: number | null;
}

export class RpcError extends EvmError {
  override readonly name = 'RpcError';
  readonly code: number | null;

  /** The message must hold no part of the URL. */
  constructor(message: string, reply: Reply) {
    const waitMs = reply.response && retryAfterMs(reply.response.headers);
    super(message, kindOf(message, reply, waitMs), waitMs);
    this.code = reply.code;
  }
}

function kindOf(message: string, { response, code }: Reply, waitMs: number | null): EvmFailure {
  if (!response) return 'unreachable';
  const isLimited =
    [response.status, code].includes(TOO_MANY_REQUESTS) ||
    (response.status === SERVICE_UNAVAILABLE && waitMs !== null) ||
    (code === LIMIT_EXCEEDED && !TOO_LARGE.test(message)) ||
    RATE_LIMIT.test(message);
  if (isLimited) return 'limited';
  return NULL_ROUND.test(message) ? 'nullRound' : 'refused';
}

/** The header holds seconds or a date. A date is held against the provider's own clock, which may differ from ours. */
function retryAfterMs(headers: Headers): number | null {
  const value = headers.get('retry-after') ?? '';
  const ms = /^\d+(\.\d+)?$/.test(value)
    ? Number(value) * 1000
    : Date.parse(value) - (Date.parse(headers.get('date') ?? '') || Date.now());
  return ms > 0 ? ms : null;
}

export function lacksMethod(error: unknown): boolean {
  return error instanceof RpcError && error.code === NO_SUCH_METHOD;
}

/** For a call of a contract that failed: null if the contract itself refused it. */
export function unlessReverted(error: unknown): null {
  if (error instanceof RpcError && (error.code === CALL_REVERTED || REVERTED.test(error.message)))
    return null;
  throw error;
}

/** For a request for the `safe` or `finalized` block that failed: null if the node only has none yet. */
export function unlessUnresolved(error: unknown): null {
  if (error instanceof RpcError && (error.code === UNKNOWN_BLOCK || UNRESOLVED.test(error.message)))
    return null;
  throw error;
}
