import { isErrorCode, PawlError, type ErrorCode } from '@pawl/protocol';
import type { Reply } from './transport/transport';

/** For errors that come from a proxy, and so carry no code. */
const CODE_OF_STATUS: Readonly<Record<number, ErrorCode>> = {
  401: 'unauthorized',
  403: 'forbidden',
  404: 'not_found',
  408: 'unavailable',
  413: 'too_large',
  429: 'overloaded',
  502: 'unavailable',
  503: 'unavailable',
  504: 'unavailable',
};

const decoder = new TextDecoder();

export async function readText(reply: Reply): Promise<string> {
  return decoder.decode(await reply.bytes());
}

export async function readJson<T>(reply: Reply): Promise<T> {
  const value = parseObject(await readText(reply));
  if (!value) throw new PawlError('invalid', 'the answer is not JSON; is this the URL of a Pawl node?');
  return value as T;
}

export async function readProblem(reply: Reply, url: string): Promise<PawlError> {
  const { code, detail } = parseObject(await readText(reply)) ?? {};
  if (isErrorCode(code) && typeof detail === 'string') return new PawlError(code, detail);
  const guess = CODE_OF_STATUS[reply.status] ?? (reply.status >= 500 ? 'internal' : 'invalid');
  return new PawlError(guess, `${url} answered with HTTP status ${reply.status}`);
}

export function retryAfterMs(reply: Reply): number {
  const value = reply.header('retry-after') ?? '';
  return Math.max(0, (/^\d+$/.test(value) ? Number(value) * 1000 : Date.parse(value) - Date.now()) || 0);
}

export function parseObject(text: string): Record<string, unknown> | undefined {
  try {
    const value: unknown = JSON.parse(text);
    return typeof value === 'object' && value !== null ? (value as Record<string, unknown>) : undefined;
  } catch {
    return undefined;
  }
}
