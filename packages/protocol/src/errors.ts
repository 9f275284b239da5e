/** The HTTP status that goes with each error code. */
export const ERROR_STATUS = {
  invalid: 400,
  unauthorized: 401,
  forbidden: 403,
  unknown_chain: 404,
  not_found: 404,
  conflict: 409,
  not_yet: 409,
  pruned: 410,
  too_large: 413,
  rejected: 422,
  overloaded: 429,
  internal: 500,
  paused: 503,
  unavailable: 503,
  held: 409,
} as const;

export type ErrorCode = keyof typeof ERROR_STATUS;

export function isErrorCode(value: unknown): value is ErrorCode {
  return typeof value === 'string' && Object.hasOwn(ERROR_STATUS, value);
}

/** A request that was not served. Branch on `code`; `detail` names the cause for people. */
export class PawlError extends Error {
  override readonly name = 'PawlError';
  readonly code: ErrorCode;
  readonly detail: string;
  readonly status: number;

  constructor(code: ErrorCode, detail: string, options?: { readonly cause?: unknown }) {
    super(detail, options);
    this.code = code;
    this.detail = detail;
    this.status = ERROR_STATUS[code];
  }
}

/** The config, or the way the node was asked to start, is wrong. */
export class ConfigError extends Error {
  override readonly name = 'ConfigError';
}

/** A hash, signature or proof does not hold. Whoever sent it is faulty or lying, so do not retry. */
export class VerificationError extends Error {
  override readonly name = 'VerificationError';
  readonly code = 'verification_failed';
}

export function mustHold(condition: boolean, failure: string): asserts condition {
  if (!condition) throw new VerificationError(failure);
}
