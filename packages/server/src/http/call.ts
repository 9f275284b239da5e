import type { Chain, Node } from '@pawl/node';
import type { AccessLevel } from '@pawl/protocol';
import type { FastifyReply, FastifyRequest } from 'fastify';
import type { Capacity } from '../backpressure/capacity';
import { MAX_COMMAND_BYTES } from '../backpressure/limits';
import type { ReadQueue } from '../backpressure/read-queue';
import type { Feed } from '../streams/feed';
import type { Access } from './access';
import { readBody } from './body';
import { hangUpSignal } from './hang-up';
import { parseJson } from './json';
import type { Metrics } from './metrics';
import type { Route } from './route';

/** What all requests to one node share. */
export interface Services {
  /** The one in use: a cluster member replaces it. */
  readonly node: Node;
  readonly routes: readonly Route[];
  readonly access: Access;
  readonly capacity: Capacity;
  readonly reads: ReadQueue;
  readonly receiptReads: ReadQueue;
  readonly decodes: ReadQueue;
  readonly feed: Feed;
  readonly metrics: Metrics;
}

const COMMAND_LIMIT = {
  bytes: MAX_COMMAND_BYTES,
  items: 100_000,
  refusal: `this request holds at most ${MAX_COMMAND_BYTES} bytes and 100000 JSON values`,
};

/** One request, as a route's handler sees it. */
export class Call {
  /** The same for the whole request. */
  readonly node: Node;
  private hangUp: AbortSignal | undefined;
  private parsed: Promise<unknown> | undefined;

  constructor(
    readonly services: Services,
    readonly request: FastifyRequest,
    readonly reply: FastifyReply,
    /** Empty if the path names no chain. */
    readonly chainName: string,
  ) {
    this.node = services.node;
  }

  get chain(): Chain {
    return this.node.chain(this.chainName);
  }

  /** Aborts when the client hangs up. */
  get signal(): AbortSignal {
    return (this.hangUp ??= hangUpSignal(this.reply.raw));
  }

  may(level: AccessLevel, chain?: string): boolean {
    return this.services.access.allows(this.request.headers, level, chain);
  }

  /** The body as JSON, whatever its content type. */
  json(): Promise<unknown> {
    return (this.parsed ??= this.readJson());
  }

  private async readJson(): Promise<unknown> {
    const hold = this.services.capacity.commandBytes.open(this.chainName);
    try {
      return parseJson(await readBody(this.reply.raw, hold, COMMAND_LIMIT), COMMAND_LIMIT);
    } finally {
      hold.release();
    }
  }
}
