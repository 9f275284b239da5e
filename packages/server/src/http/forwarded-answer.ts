import type { IncomingHttpHeaders, IncomingMessage, OutgoingHttpHeaders } from 'node:http';
import { pipeline } from 'node:stream/promises';
import { OFFSET_HEADER } from '@pawl/protocol';
import type { Reservation } from '../backpressure/budget';
import { LARGE_ANSWER_BYTES, MAX_FORWARDED_ANSWER_BYTES } from '../backpressure/limits';
import { closeIfStalled, countUntilTaken } from '../backpressure/unsent';
import type { Call } from './call';
import { onGone } from './hang-up';
import { writeAnswer } from './problem';

/** The headers of CORS are this node's own, and those of the connection are for one hop. */
const ANSWER_HEADERS = [
  'cache-control',
  'content-type',
  'retry-after',
  'www-authenticate',
  'x-content-type-options',
  OFFSET_HEADER,
];

/**
 * Gives the caller the leader's answer. That is read whole first, so that a leader's death in the middle of it can
 * still be answered with 503. Only an answer for which there is no room is streamed.
 */
export async function passAnswerOn(call: Call, answer: IncomingMessage): Promise<void> {
  const { reply, services, chainName } = call;
  const response = reply.raw;
  const status = answer.statusCode as number;
  if (status >= 300 && status < 400) throw new Error('it no longer leads');
  if (status === 502 || status === 504) throw new Error(`its proxy gave the status ${status}`);
  const headers = { ...reply.getHeaders(), ...only(answer.headers, ANSWER_HEADERS) } as OutgoingHttpHeaders;

  const room = services.capacity.unsentBytes.open(chainName);
  try {
    const { start, isWhole } = await readWhileRoom(answer, room);
    if (isWhole) {
      if (start.length > LARGE_ANSWER_BYTES) countUntilTaken(call, start.length);
      return writeAnswer(response, status, { ...headers, 'content-length': start.length }, start);
    }
    onGone(response, closeIfStalled(response));
    response.writeHead(status, headers).write(start);
    await pipeline(answer, response, { end: false });
    response.end();
  } finally {
    room.release();
  }
}

async function readWhileRoom(
  answer: IncomingMessage,
  room: Reservation,
): Promise<{ start: Buffer; isWhole: boolean }> {
  const pieces: Buffer[] = [];
  let bytes = 0;
  for await (const piece of answer.iterator({ destroyOnReturn: false }) as AsyncIterable<Buffer>) {
    pieces.push(piece);
    bytes += piece.length;
    if (bytes > LARGE_ANSWER_BYTES && (bytes > MAX_FORWARDED_ANSWER_BYTES || !grows(room, piece.length)))
      return { start: Buffer.concat(pieces), isWhole: false };
  }
  return { start: Buffer.concat(pieces), isWhole: true };
}

function grows(room: Reservation, bytes: number): boolean {
  try {
    room.grow(bytes);
    return true;
  } catch {
    return false;
  }
}

export function only(headers: IncomingHttpHeaders, names: readonly string[]): IncomingHttpHeaders {
  return Object.fromEntries(names.flatMap((name) => (name in headers ? [[name, headers[name]]] : [])));
}
