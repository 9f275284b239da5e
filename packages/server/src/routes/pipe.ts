import type { OutgoingHttpHeaders } from 'node:http';
import {
  encodePlacement,
  FrameSplitter,
  MAX_PIPED_BYTES,
  MAX_REQUEST_TXS,
  parseFrames,
  writeFrame,
} from '@pawl/protocol';
import { admit } from '../backpressure/admit';
import { MAX_UNREAD_PIPE_BYTES, PIPE_IDLE_MS } from '../backpressure/limits';
import type { Call } from '../http/call';
import { onGone } from '../http/hang-up';

/** A pipe has no errors of its own. It just ends, and the same bytes sent to `/txs/bulk` learn why. */
export function openPipe(call: Call): undefined {
  const { reply, request, services, chainName } = call;
  const response = reply.raw;
  const slot = services.capacity.pipes.take(chainName, 1);
  reply.header('x-accel-buffering', 'no').header('cache-control', 'no-store, no-transform');
  reply.header('connection', 'close').hijack();
  // The answer ends with the connection, which saves framing each piece of it twice.
  response.removeHeader('transfer-encoding');
  response.writeHead(200, reply.getHeaders() as OutgoingHttpHeaders).flushHeaders();

  const splitter = new FrameSplitter(MAX_PIPED_BYTES);
  const arriving = services.capacity.admittedBytes.open(chainName);
  const arrived: Uint8Array[] = [];
  let answering: Promise<void> | null = null;
  let ending = false;
  function end(): void {
    ending = true;
    void (answering ?? Promise.resolve()).then(() => response.end());
  }
  const idle = setTimeout(() => (answering ? idle.refresh() : request.socket.destroy()), PIPE_IDLE_MS);
  onGone(response, () => (clearTimeout(idle), slot.release(), arriving.release()));
  // Only a node that stops, or the end of the call, ends this wait.
  void call.chain.until(() => false, { signal: call.signal }).then(end);

  async function answerArrived(): Promise<void> {
    for (let bytes; (bytes = arrived.shift());) {
      const frames = parseFrames(bytes, MAX_REQUEST_TXS);
      const answer = await admit(call, (room) => (room.grow(frames.bytes.length), frames), encodePlacement);
      idle.refresh();
      if (response.writableLength > MAX_UNREAD_PIPE_BYTES) throw new Error('the client does not read');
      writeFrame(response, answer);
    }
  }

  function take(piece: Uint8Array): void {
    const heldBefore = splitter.heldBytes;
    arrived.push(...splitter.push(piece));
    if (splitter.heldBytes === heldBefore) return;
    arriving.release();
    arriving.grow(splitter.heldBytes);
  }

  request.raw.on('end', end).on('data', (piece: Buffer) => {
    if (ending || response.destroyed) return;
    try {
      take(piece);
    } catch {
      ending = true;
    }
    if (answering) request.raw.pause();
    else if (arrived.length > 0)
      answering = answerArrived().then(
        () => void ((answering = null), request.raw.isPaused() && request.raw.resume()),
        () => void ((answering = null), end()),
      );
    if (ending) end();
  });
}
