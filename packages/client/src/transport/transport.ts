import { allocate, PawlError } from '@pawl/protocol';

/** No engine makes a longer string, so a larger answer could not be read anyway. */
export const MAX_REPLY_BYTES = 500 * 1024 * 1024;

export interface Request {
  readonly method: 'GET' | 'POST';
  /** A node's URL, without a slash at its end. */
  readonly base: string;
  /** Already escaped, with its query. */
  readonly path: string;
  readonly headers: Readonly<Record<string, string>>;
  readonly body: Uint8Array | undefined;
  /** The request fails after this long without a byte. */
  readonly silenceMs: number;
  readonly signal: AbortSignal | undefined;
}

/** Its body must be read once, in one of the two ways. */
export interface Reply {
  readonly status: number;
  header(name: string): string | undefined;
  bytes(): Promise<Uint8Array>;
  chunks(): AsyncIterable<Uint8Array>;
}

/** Sends one request once. It follows no redirect, and any network failure is a PawlError `unavailable`. */
export type Transport = (request: Request) => Promise<Reply>;

export function networkFailure({ base }: Request, cause: unknown): PawlError {
  const { message, code } = cause as { message?: string; code?: string };
  return new PawlError('unavailable', `no answer from ${base}: ${message || code}`, { cause });
}

export function silence({ silenceMs }: Request): Error {
  return new Error(`it was silent for ${silenceMs} ms`);
}

export function oversized(): Error {
  return new Error(`it sent more than ${MAX_REPLY_BYTES} bytes`);
}

export function joinBytes(parts: readonly Uint8Array[]): Uint8Array {
  if (parts.length === 1 && parts[0]) return parts[0];
  const joined = allocate(parts.reduce((sum, part) => sum + part.length, 0));
  let at = 0;
  for (const part of parts) {
    joined.set(part, at);
    at += part.length;
  }
  return joined;
}
