// https://www.rfc-editor.org/rfc/rfc9457
import { STATUS_CODES, type OutgoingHttpHeaders, type ServerResponse } from 'node:http';
import type { Duplex } from 'node:stream';
import { PawlError, type Problem } from '@pawl/protocol';
import { HEADERS_TIMEOUT_MS, LINGER_MS, MAX_HEADER_BYTES, RETRY_AFTER_SECONDS } from '../backpressure/limits';
import { onGone } from './hang-up';

export const PROBLEM_TYPE = 'application/problem+json';

function encode({ code, detail, status }: PawlError): { headers: OutgoingHttpHeaders; body: string } {
  const problem: Problem = { type: 'about:blank', title: STATUS_CODES[status] ?? code, status, code, detail };
  const body = JSON.stringify(problem);
  const headers = {
    'content-type': PROBLEM_TYPE,
    'content-length': Buffer.byteLength(body),
    'cache-control': 'no-store',
    'x-content-type-options': 'nosniff',
    ...(status === 401 && { 'www-authenticate': 'Bearer' }),
    ...((status === 429 || status === 503) && { 'retry-after': String(RETRY_AFTER_SECONDS) }),
  };
  return { headers, body };
}

export function writeProblem(response: ServerResponse, error: PawlError, extra?: OutgoingHttpHeaders): void {
  const { headers, body } = encode(error);
  writeAnswer(response, error.status, { ...extra, ...headers }, body);
}

/** Answers a request whose body may still be arriving. The headers must give the answer's length. */
export function writeAnswer(
  response: ServerResponse,
  status: number,
  headers: OutgoingHttpHeaders,
  body: string | Uint8Array,
): void {
  const request = response.req;
  response.writeHead(status, headers);
  if (request.complete || request.destroyed) return void response.end(body);

  // Closing a socket with unread bytes resets it, and the client would see the reset and not this answer.
  response.write(body);
  const deadline = setTimeout(() => request.socket.destroy(), LINGER_MS);
  onGone(response, () => clearTimeout(deadline));
  request.once('end', () => response.end()).resume();
}

/** Answers bytes that are not HTTP, for which Node makes no request. */
export function refuseMalformed(error: NodeJS.ErrnoException, socket: Duplex, answering: boolean): void {
  if (socket.writableEnded) return; // It was refused already, and more of the same is arriving.
  if (!socket.writable || answering) return void socket.destroy();
  endWithProblem(socket, refusalOf(error), LINGER_MS);
}

/** Writes a whole answer straight to a connection, and closes that once its client has, or after `lingerMs`. */
export function endWithProblem(socket: Duplex, refusal: PawlError, lingerMs: number): void {
  const { headers, body } = encode(refusal);
  const lines = Object.entries({ ...headers, connection: 'close' }).map((header) => header.join(': '));
  socket.end([`HTTP/1.1 ${refusal.status} ${STATUS_CODES[refusal.status]}`, ...lines, '', body].join('\r\n'));
  setTimeout(() => socket.destroy(), lingerMs).unref();
}

function refusalOf({ code, message }: NodeJS.ErrnoException): PawlError {
  if (code === 'HPE_HEADER_OVERFLOW')
    return new PawlError('too_large', `the URL and headers may hold ${MAX_HEADER_BYTES} bytes`);
  if (code === 'ERR_HTTP_REQUEST_TIMEOUT')
    return new PawlError('invalid', `the headers did not arrive within ${HEADERS_TIMEOUT_MS} ms`);
  return new PawlError('invalid', `the request is not valid HTTP/1.1: ${message}`);
}

/** Others' text, cut and quoted for a `detail`. */
export function quoted(text: string): string {
  return JSON.stringify(text.length > 80 ? `${text.slice(0, 80)}…` : text);
}
