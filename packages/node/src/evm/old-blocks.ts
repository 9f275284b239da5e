import { readEvmHeader, trackedIn } from '@pawl/actors';
import { PawlError } from '@pawl/protocol';
import type { EventLog } from '@pawl/runtime';

/** Resolves with null once the block is durable, or with the reason that it is not. */
export type FetchBlock = (block: number) => Promise<string | null>;

/** The block is not stored, and this node has no monitor to fetch it. */
export class NotPolled extends PawlError {}

const NOT_POLLED = 'this node does not poll that chain';

/** The way from readers to the chain-monitors, which fetch blocks from before an anchor on demand. */
export class OldBlocks {
  private readonly monitors = new Map<string, FetchBlock>();
  /** The monitors' mailboxes bound it. */
  private readonly inFlight = new Map<string, Promise<string | null>>();

  constructor(private readonly log: EventLog) {}

  serve(chain: string, fetchBlock: FetchBlock): void {
    this.monitors.set(chain, fetchBlock);
  }

  /** Resolves once the block is stored, and at once if it is not from before the anchor. */
  async ensure(chain: string, block: number): Promise<void> {
    if (block >= (trackedIn(this.log.durable, chain)?.followed?.anchor ?? 0)) return;
    if (await this.log.read((view) => readEvmHeader(view, chain, block))) return;
    const failure = await this.fetch(chain, block);
    if (failure !== null)
      throw new (failure === NOT_POLLED ? NotPolled : PawlError)(
        'unavailable',
        `block ${block} of "${chain}" is from before its anchor, and could not be fetched: ${failure}`,
      );
  }

  private fetch(chain: string, block: number): Promise<string | null> {
    const fetchBlock = this.monitors.get(chain);
    if (!fetchBlock) return Promise.resolve(NOT_POLLED);
    const key = `${chain} ${block}`;
    const fetching = this.inFlight.get(key) ?? fetchBlock(block).finally(() => this.inFlight.delete(key));
    this.inFlight.set(key, fetching);
    return fetching;
  }
}
