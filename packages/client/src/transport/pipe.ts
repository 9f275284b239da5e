import {
  FrameSplitter,
  MAX_PIPED_BYTES,
  MAX_REQUEST_BYTES,
  OFFSET_HEADER,
  PIPE_TYPE,
  PLACEMENT_TYPE,
  writeFrame,
} from '@pawl/protocol';
import type { Reply, Request, Transport } from './transport';

export type Outgoing = InstanceType<(typeof import('node:http'))['ClientRequest']>;

/** A pipe is worth opening once this many submits have come in quick succession. */
const WORTH_AFTER = { submits: 16, gapMs: 100 };
/** Both are below the node's own limits, so that it is never the node that cuts a pipe in use. */
const IDLE_MS = 2000;
const LIFETIME_MS = 60_000;
/** After a pipe that did not open, as behind a proxy that buffers uploads, or that ended at its first request. */
const SHUN_MS = 60_000;

/**
 * Sends a steady flow of submits down one long request, since a request of its own can cost more than a submit's
 * transactions. It is only a shortcut: whatever a pipe does not answer is sent again the plain way.
 */
export function withPipe(plain: Transport, begin: (request: Request) => Outgoing): Transport {
  let pipe: Pipe | undefined;
  let [inRow, lastAt] = [0, 0];

  return async (request) => {
    const { body, base, path, headers } = request;
    if (headers.accept !== PLACEMENT_TYPE || !body || body.length > MAX_PIPED_BYTES) return plain(request);
    const now = performance.now();
    inRow = now - lastAt < WORTH_AFTER.gapMs ? inRow + 1 : 0;
    lastAt = now;

    if (pipe?.isReadyFor(base, now)) {
      const placement = await pipe.send(body, request);
      if (placement) return new PipedReply(placement);
      request.signal?.throwIfAborted();
      inRow = 0;
    } else if (inRow >= WORTH_AFTER.submits && (!pipe || pipe.mayBeReplaced(base, now))) {
      pipe?.close();
      const opening = {
        ...request,
        path: path.replace(/bulk$/, 'pipe'),
        headers: { ...headers, accept: PIPE_TYPE, 'content-type': PIPE_TYPE },
      };
      pipe = new Pipe(begin(opening), base, now);
      inRow = 0;
    }
    return plain(request);
  };
}

class Pipe {
  #state: 'opening' | 'open' | 'closed' | 'refused' = 'opening';
  #onAnswer: ((placement: Uint8Array | null) => void) | null = null;
  #deadline = 0;
  #hasAnswered = false;
  readonly #timer = setTimeout(() => this.#checkTime(), IDLE_MS);

  constructor(
    private readonly outgoing: Outgoing,
    private readonly base: string,
    private readonly openedAt: number,
  ) {
    const splitter = new FrameSplitter(MAX_REQUEST_BYTES);
    const close = (): void => this.close();
    // It keeps the process alive only while it owes an answer.
    this.#timer.unref();
    outgoing
      .on('socket', (socket) => socket.unref())
      .on('error', close)
      .on('close', close);
    outgoing.on('response', (incoming) => {
      incoming.on('error', close).on('end', close);
      if (incoming.statusCode !== 200 || incoming.headers['content-type'] !== PIPE_TYPE) return close();
      this.#state = 'open';
      incoming.on('data', (piece: Uint8Array) => {
        try {
          this.#hasAnswered = true;
          for (const placement of splitter.push(piece)) this.#onAnswer?.(placement);
        } catch {
          close();
        }
      });
    });
    outgoing.flushHeaders();
  }

  isReadyFor(base: string, now: number): boolean {
    return (
      this.#state === 'open' && !this.#onAnswer && base === this.base && now - this.openedAt < LIFETIME_MS
    );
  }

  mayBeReplaced(base: string, now: number): boolean {
    if (this.#state === 'opening' || this.#onAnswer) return false;
    return this.#state !== 'refused' || base !== this.base || now - this.openedAt > SHUN_MS;
  }

  /** Null if the pipe ended first. */
  send(frames: Uint8Array, { signal, silenceMs }: Request): Promise<Uint8Array | null> {
    return new Promise((resolve) => {
      const abort = (): void => this.close();
      signal?.addEventListener('abort', abort);
      this.#deadline = performance.now() + silenceMs;
      this.#timer.refresh().ref();
      this.#onAnswer = (placement) => {
        signal?.removeEventListener('abort', abort);
        this.#onAnswer = null;
        this.#timer.unref();
        resolve(placement);
      };
      writeFrame(this.outgoing, frames);
    });
  }

  close(): void {
    const wasNoUse = this.#state === 'opening' || (this.#onAnswer !== null && !this.#hasAnswered);
    if (this.#state !== 'refused') this.#state = wasNoUse ? 'refused' : 'closed';
    clearTimeout(this.#timer);
    this.outgoing.destroy();
    this.#onAnswer?.(null);
  }

  #checkTime(): void {
    if (this.#onAnswer && performance.now() < this.#deadline) this.#timer.refresh();
    else this.close();
  }
}

/** A pipe does not say how far the journal has come, so its answer counts as the newest. */
const PIPED_HEADERS: Readonly<Record<string, string>> = {
  'content-type': PLACEMENT_TYPE,
  [OFFSET_HEADER]: 'latest',
};

class PipedReply implements Reply {
  readonly status = 200;

  constructor(private readonly placement: Uint8Array) {}

  header(name: string): string | undefined {
    return PIPED_HEADERS[name];
  }

  bytes(): Promise<Uint8Array> {
    return Promise.resolve(this.placement);
  }

  async *chunks(): AsyncGenerator<Uint8Array, void> {
    yield this.placement;
  }
}
