import type { OutgoingHttpHeaders } from 'node:http';
import {
  encodePlacement,
  FrameSplitter,
  MAX_PIPED_BYTES,
  MAX_REQUEST_TXS,
  parseFrames,
} from '@pawl/protocol';
import { PIPE_TYPE, toFrames } from '@pawl/protocol';
import { admit } from '../admit';
import type { Call } from '../call';
import { onGone } from '../hang-up';
import { PIPE_IDLE_MS } from '../limits';
import { route, type Route } from '../route';

export const pipeRoutes: Route[] = [
  route({
    name: 'pipe',
    summary:
      'Send small bulk requests one after another, within one long request. It ends at the first refusal.',
    method: 'POST',
    path: '/v1/chains/{chain}/txs/pipe',
    access: 'submit',
    body: { [PIPE_TYPE]: 'Frames, each holding the frames of one bulk request.' },
    answer: { [PIPE_TYPE]: 'A frame for each, holding its results in columns.' },
    handle: openPipe,
  }),
];

/** A pipe has no errors of its own. It just ends, and the same bytes sent to `/txs/bulk` learn why. */
function openPipe(call: Call): void {
  const { reply, request, services, chainName } = call;
  const response = reply.raw;
  const slot = services.capacity.pipes.take(chainName, 1);
  reply.header('x-accel-buffering', 'no').header('connection', 'close').hijack();
  response.writeHead(200, reply.getHeaders() as OutgoingHttpHeaders).flushHeaders();

  const splitter = new FrameSplitter(MAX_PIPED_BYTES);
  let answering: Promise<void> | null = null;
  const end = (): void => void (answering ?? Promise.resolve()).then(() => response.end());
  const idle = setTimeout(() => (answering ? idle.refresh() : request.socket.destroy()), PIPE_IDLE_MS);
  onGone(response, () => (clearTimeout(idle), slot.release()));
  // Only a node that stops ends this wait.
  void call.chain.until(() => false, { signal: call.signal }).then(end);

  async function answer(piece: Uint8Array): Promise<void> {
    for (const bytes of splitter.push(piece)) {
      const placement = await admit(
        call,
        (room) => (room.grow(bytes.length), parseFrames(bytes, MAX_REQUEST_TXS)),
      );
      idle.refresh();
      if (!response.write(toFrames([encodePlacement(placement)]).bytes))
        throw new Error('the client does not read');
    }
  }

  request.raw.on('end', end).on('data', (piece: Buffer) => {
    if (response.writableEnded) return;
    request.raw.pause();
    answering = answer(piece).then(
      () => void ((answering = null), request.raw.resume()),
      () => void ((answering = null), response.end()),
    );
  });
}
