// https://html.spec.whatwg.org/multipage/server-sent-events.html
import { once } from 'node:events';
import type { OutgoingHttpHeaders, ServerResponse } from 'node:http';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { KEEP_ALIVE_MS } from '../backpressure/limits';
import type { Call } from '../http/call';

/** One subscriber's connection. Nothing is queued for it: whoever writes waits until it has read. */
export class EventStream {
  private readonly response: ServerResponse;

  constructor(private readonly call: Call) {
    this.response = call.reply.raw;
  }

  /** Resolves when there is room for more. Rejects if the subscriber hangs up. */
  async write(...parts: readonly (string | Uint8Array)[]): Promise<void> {
    const { signal } = this.call;
    signal.throwIfAborted();
    for (const part of parts) this.response.write(part);
    if (!this.response.writableNeedDrain) return;
    await once(this.response, 'drain', { signal });
    await nextTurn(); // A quick reader drains within the same turn, and would keep the event loop to itself.
  }

  /** Waits for the chain to come to something. False once the node has stopped short of it. */
  async until(holds: () => boolean): Promise<boolean> {
    const { chain, node, signal } = this.call;
    while (!(await chain.until(holds, { timeoutMs: KEEP_ALIVE_MS, signal }))) {
      if (node.stopping) return node.drain().then(holds);
      // Others may have moved on, and the subscriber will find them.
      if (node.cluster?.inTouch === false) return false;
      await this.write(': keep-alive\n\n');
    }
    return true;
  }
}

/** Runs `stream` as one of `limits.streams`. The slot is taken first, since it also bounds the reads in line. */
export async function asSubscriber(call: Call, stream: () => Promise<void>): Promise<undefined> {
  const slot = call.services.capacity.streams.take(call.chainName, 1);
  try {
    await stream();
  } finally {
    slot.release();
  }
}

/** Answers with a stream for as long as `send` runs. */
export async function streamEvents(call: Call, send: (stream: EventStream) => Promise<void>): Promise<void> {
  const { reply, request } = call;
  try {
    // A proxy that buffers or compresses would hold events back until it has enough of them.
    reply.header('x-accel-buffering', 'no').header('cache-control', 'no-store, no-transform').hijack();
    reply.raw.writeHead(200, reply.getHeaders() as OutgoingHttpHeaders).flushHeaders();
    if (request.method !== 'HEAD') await send(new EventStream(call));
  } catch (error) {
    // The subscriber resumes from its last id. If the cause lasts, it is told then, with a status.
    if (!call.signal.aborted && !call.node.stopping)
      call.node.logger.warn('A stream ended early', { chain: call.chainName, error: String(error) });
  } finally {
    reply.raw.end();
  }
}

/** JSON holds no line breaks, so the data is always one line. */
export function formatEvent(name: string, data: unknown, id?: number): string {
  return `${formatEventHead(name, id)}${JSON.stringify(data)}\n\n`;
}

export function formatEventHead(name: string, id?: number): string {
  return `event: ${name}\n${id === undefined ? '' : `id: ${id}\n`}data: `;
}

/** Raises no event, and makes an `EventSource` that loses its connection resume from here. */
export function formatPosition(id: number): string {
  return `id: ${id}\n\n`;
}
