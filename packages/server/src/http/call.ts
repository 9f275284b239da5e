import type { Chain, Node } from '@pawl/node';
import type { AccessLevel, Reloaded } from '@pawl/protocol';
import type { FastifyReply, FastifyRequest } from 'fastify';
import type { Capacity } from '../backpressure/capacity';
import { MAX_COMMAND_BYTES } from '../backpressure/limits';
import type { ReadQueue } from '../backpressure/read-queue';
import type { Feed } from '../streams/feed';
import type { Access } from './access';
import { readBody } from './body';
import { onGone } from './hang-up';
import { parseJson } from './json';
import type { LastingCalls } from './lasting-calls';
import type { Metrics } from './metrics';
import type { Route } from './route';

/** What the server needs of whoever reloads the node. */
export interface Reloads {
  readonly hasFailed: boolean;
  reload(): Promise<Reloaded>;
}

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
  readonly lasting: LastingCalls;
  readonly reloader: Reloads | undefined;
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
  private ending: AbortController | undefined;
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

  /** Aborts when the client hangs up, or the node ends the call. */
  get signal(): AbortSignal {
    if (!this.ending) {
      this.ending = new AbortController();
      onGone(this.reply.raw, () => this.end('the client hung up'));
    }
    return this.ending.signal;
  }

  end(reason: string): void {
    (this.ending ??= new AbortController()).abort(reason);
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
