import { EVENT_STREAM_TYPE, mustHold, PawlError, type ParametersOf, type RouteName } from '@pawl/protocol';
import { createParser, type EventSourceMessage } from 'eventsource-parser';
import { backoffMs, isRetriable } from './backoff';
import { parseObject } from './replies';
import type { Session } from './session';
import { MAX_REPLY_BYTES, type Reply } from './transport/transport';
import type { VerifiedHeaders } from './verified-headers';

/** A node writes a comment on an idle stream well within this time. */
const HEARTBEAT_MS = 30_000;

export interface StreamEvent {
  readonly name: string;
  /** Parsed, and not yet checked. */
  readonly data: unknown;
}

/**
 * The events of a stream, over as many connections as it takes. `resume` is called before each, and says where
 * to start. Once a first connection was made, only a refusal or the signal ends the stream. A follower
 * passes what it has `verified`, and each node that it comes to is held against that.
 */
export async function* streamEvents<Name extends RouteName>(
  session: Session,
  name: Name,
  resume: () => ParametersOf<Name> | Promise<ParametersOf<Name>>,
  signal: AbortSignal | undefined,
  verified?: VerifiedHeaders,
): AsyncGenerator<StreamEvent> {
  const { requester } = session;
  let retryForMs: number | undefined;
  for (let failures = 1; ; failures++) {
    const hangUp = new AbortController();
    const either = AbortSignal.any(signal ? [signal, hangUp.signal] : [hangUp.signal]);
    const call = { ...session.call(name, await resume(), either), accept: EVENT_STREAM_TYPE };
    const reply = await requester.request({ ...call, waitMs: HEARTBEAT_MS, retryForMs }, expectStream);
    const openedAt = performance.now();
    retryForMs = Infinity;
    let end = new PawlError('unavailable', 'the node closed the stream');
    try {
      // The node that took the stream may not be the one that was last asked.
      await verified?.checkNode(signal);
      for await (const event of readEvents(reply)) {
        signal?.throwIfAborted();
        yield event;
      }
    } catch (error) {
      signal?.throwIfAborted();
      if (!isRetriable(error)) throw error;
      end = error;
    } finally {
      hangUp.abort();
    }
    requester.streamEnded();
    if (performance.now() - openedAt > HEARTBEAT_MS) failures = 1;
    await requester.pause(end, backoffMs(failures), signal);
    await verified?.untilNodeCatchesUp(signal);
  }
}

async function expectStream(reply: Reply): Promise<Reply> {
  if (reply.header('content-type')?.startsWith(EVENT_STREAM_TYPE)) return reply;
  await reply.bytes();
  throw new PawlError('invalid', 'the answer is not an event stream; is this the URL of a Pawl node?');
}

/** Reads no further than its consumer has asked, so a slow consumer holds the node back and not its memory. */
async function* readEvents(reply: Reply): AsyncGenerator<StreamEvent> {
  const decoder = new TextDecoder('utf-8', { ignoreBOM: true });
  const messages: EventSourceMessage[] = [];
  const parser = createParser({
    maxBufferSize: MAX_REPLY_BYTES,
    onEvent: (message) => messages.push(message),
    onError({ type }) {
      if (type === 'max-buffer-size-exceeded')
        throw new PawlError('too_large', 'an event of the stream never ends');
    },
  });
  for await (const chunk of reply.chunks()) {
    // After an ASCII byte no character is unfinished, and saying so lets Node take its fast path.
    parser.feed(decoder.decode(chunk, { stream: (chunk.at(-1) ?? 0x80) >= 0x80 }));
    for (const message of messages.splice(0)) {
      const name = message.event ?? 'message';
      const data = parseObject(message.data);
      mustHold(data !== undefined, `a "${name}" event is not JSON`);
      yield { name, data };
    }
  }
}
