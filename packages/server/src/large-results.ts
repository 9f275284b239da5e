// Ten thousand receipts can be ten gigabytes, so the answer to a bulk wait is never built whole unless it is small.
import { once } from 'node:events';
import type { OutgoingHttpHeaders } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Submitted } from '@pawl/node';
import type { ItemError } from '@pawl/protocol';
import type { Call } from './call';
import { LARGE_ANSWER_BYTES, MAX_RECEIPT_BYTES_AT_ONCE, STALLED_ANSWER_MS } from './limits';

type Results = (Submitted | ItemError)[];

const ROOM_POLL_MS = 50;

/** These `count` results with their states, or null if there are several and their receipts are too much to hold. */
export async function readResults(call: Call, plain: () => Results, count: number): Promise<Results | null> {
  const { chain, signal } = call;
  const read = (maxReceiptBytes?: number): Promise<Results | null> => {
    signal.throwIfAborted();
    return chain.withStates(plain(), maxReceiptBytes);
  };
  if (count === 1) return read();
  return call.services.reads.run(chain.name, () =>
    read(hasRoom(call) ? MAX_RECEIPT_BYTES_AT_ONCE : LARGE_ANSWER_BYTES),
  );
}

/** Answers with `{results}`, reading each piece only once the client has taken the one before. */
export async function sendInPieces(call: Call, plain: Results): Promise<void> {
  const { reply, signal, services } = call;
  const response = reply.hijack().raw;

  /** False if these are too much for one piece. */
  async function sendPiece(start: number, end: number): Promise<boolean> {
    const hold = services.capacity.unsentBytes.open(call.chainName);
    // In one turn, so that no more pieces are made than there is room for. It gives undefined if there is none.
    const attempt = async (): Promise<boolean | undefined> => {
      signal.throwIfAborted();
      if (!hasRoom(call)) return undefined;
      const limit = end - start > 1 ? MAX_RECEIPT_BYTES_AT_ONCE : undefined;
      const results = await call.chain.withStates(plain.slice(start, end), limit);
      if (!results) return false;
      const bytes = Buffer.from((start === 0 ? '{"results":[' : ',') + JSON.stringify(results).slice(1, -1));
      hold.charge(bytes.length);
      response.write(bytes);
      return true;
    };
    try {
      let sent: boolean | undefined;
      while ((sent = await services.reads.run(call.chainName, attempt)) === undefined)
        await sleep(ROOM_POLL_MS, undefined, { signal });
      if (!response.writableNeedDrain) return sent;
      await once(response.setTimeout(STALLED_ANSWER_MS), 'drain', { signal });
      response.setTimeout(0);
      return sent;
    } finally {
      hold.release();
    }
  }

  async function send(start: number, end: number): Promise<void> {
    if (await sendPiece(start, end)) return;
    const middle = Math.ceil((start + end) / 2);
    await send(start, middle);
    await send(middle, end);
  }

  response.on('timeout', () => response.destroy());
  response.writeHead(reply.statusCode, reply.getHeaders() as OutgoingHttpHeaders);
  try {
    await send(0, plain.length);
    response.end(']}');
  } catch (error) {
    // A client sees the cut, and may safely ask again.
    if (!signal.aborted && !call.node.stopping)
      call.node.core.logger.warn('An answer ended early', { chain: call.chainName, error: String(error) });
    response.destroy();
  }
}

function hasRoom({ services }: Call): boolean {
  const { used, limit } = services.capacity.unsentBytes;
  return used < limit;
}
