import { BALANCED_HEADER, isCount, OFFSET_HEADER } from '@pawl/protocol';
import type { Reply } from './transport/transport';

/** How much of a cluster's journal this client has seen, so that it never reads from a node that has less. */
export class SeenOffset {
  #offset = 0;
  /** A stream or a pipe runs on past any offset that a header could name. */
  #streamedFrom: string | undefined;
  #pipedTo: string | undefined;
  /** Behind a load balancer, one URL is not one node. */
  #isBalanced = false;

  get streamedFrom(): string | undefined {
    return this.#streamedFrom;
  }

  /** What a node must have reached to be read from. Nothing, until a cluster's node has answered. */
  minOffsetAt(base: string): number | 'latest' | undefined {
    const isOnlySource = [this.#streamedFrom, this.#pipedTo].every(
      (source) => source === undefined || (source === base && !this.#isBalanced),
    );
    return isOnlySource ? this.#offset || undefined : 'latest';
  }

  saw(base: string, reply: Reply): void {
    this.#isBalanced ||= reply.header(BALANCED_HEADER) !== undefined;
    const header = reply.header(OFFSET_HEADER);
    if (header === 'latest') return void (this.#pipedTo = base);
    const offset = Number(header);
    if (isCount(offset)) this.#offset = Math.max(this.#offset, offset);
    if (reply.header('content-type')?.startsWith('text/event-stream')) this.#streamedFrom = base;
  }
}
