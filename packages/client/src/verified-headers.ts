import { MIN_OFFSET, mustHold, PawlError, verifyBatch, verifyBlock } from '@pawl/protocol';
import type { Batch, Block } from '@pawl/protocol';
import { readJson } from './replies';
import type { Call } from './requester';
import type { Session } from './session';

/** Further back than this, a fork still shows in its timestamps, which never fall within one history. */
const MAX_REMEMBERED = 4096;

type Header = Pick<Batch | Block, 'number' | 'start' | 'end' | 'timestamp' | 'parent' | 'hash'>;

/**
 * The newest batches or blocks that a follower has verified. A stream says nothing until its node reaches the
 * follower's position, so these are what shows that a node has come back with less history, or with another.
 */
export class VerifiedHeaders {
  readonly #session: Session;
  readonly #kind: 'batch' | 'block';
  /** In rising order. */
  readonly #headers: Header[] = [];

  constructor(session: Session, kind: 'batch' | 'block') {
    this.#session = session;
    this.#kind = kind;
  }

  /** Takes a header whose signature was checked, and throws if it contradicts the others. */
  add({ number, start, end, timestamp, parent, hash }: Header): void {
    const header = { number, start, end, timestamp, parent, hash };
    this.#mustAgree(header);
    if (number <= (this.#headers.at(-1)?.number ?? -1)) return;
    if (this.#headers.push(header) > MAX_REMEMBERED) this.#headers.shift();
  }

  /** Throws `unavailable` if the node is behind, and a `VerificationError` if it has signed another history. */
  async checkNode(signal: AbortSignal | undefined): Promise<void> {
    if (this.#headers.length === 0) return;
    await this.#judge(await this.#session.requester.json(this.#askLatest(0, signal)), signal);
  }

  /** As `checkNode`, but asks each node in turn, for as long as they are down or behind. */
  async untilNodeCatchesUp(signal: AbortSignal | undefined): Promise<void> {
    if (this.#headers.length === 0) return;
    await this.#session.requester.request(this.#askLatest(Infinity, signal), async (reply) =>
      this.#judge(await readJson(reply), signal),
    );
  }

  #askLatest(retryForMs: number, signal: AbortSignal | undefined): Call {
    const call = this.#session.call(
      this.#kind === 'batch' ? 'getBatch' : 'getBlock',
      { number: 'latest' },
      signal,
    );
    // Asked for an offset that this client has seen, a restored cluster would refuse, and hide what it has signed.
    return { ...call, query: { [MIN_OFFSET]: undefined }, retryForMs };
  }

  async #judge(latest: Header, signal: AbortSignal | undefined): Promise<void> {
    const kind = this.#kind;
    const key = await this.#session.key(signal);
    if (kind === 'batch') verifyBatch(latest as Batch, key);
    else verifyBlock(latest as Block, key);
    this.#mustAgree(latest);
    const verified = this.#headers.at(-1)?.number ?? 0;
    if (latest.number < verified)
      throw new PawlError(
        'unavailable',
        `the node is behind: its latest ${kind} is ${latest.number}, and ${kind} ${verified} was verified`,
      );
  }

  #mustAgree(header: Header): void {
    const at = this.#headers.findLastIndex(({ number }) => number <= header.number);
    for (const known of [this.#headers[at], this.#headers[at + 1]])
      if (known && !fitOneHistory(known, header))
        mustHold(
          false,
          `the node signed two histories: its ${this.#describe(header)} contradicts the verified ${this.#describe(known)}`,
        );
  }

  #describe({ number, end }: Header): string {
    return `${this.#kind} ${number} (size ${end})`;
  }
}

function fitOneHistory(a: Header, b: Header): boolean {
  if (a.number === b.number) return a.hash === b.hash;
  const [earlier, later] = a.number < b.number ? [a, b] : [b, a];
  const between = later.number - earlier.number - 1;
  if (between === 0) return later.parent === earlier.hash;
  // Each header between the two holds at least one transaction.
  return earlier.end + between <= later.start && earlier.timestamp <= later.timestamp;
}
