import { PawlError } from '@pawl/protocol';
import type { EventLog } from '@pawl/runtime';
import { trackedIn } from './model';
import { readEvmHeader } from './projection';

/** Resolves with null once the block is durable, or with the reason that it is not. */
export type FetchBlock = (block: number) => Promise<string | null>;

/** The block is not stored, and this node has no monitor to fetch it. */
export class NotPolled extends PawlError {}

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
    const problem = `block ${block} of "${chain}" is from before its anchor, and could not be fetched`;
    const fetchBlock = this.monitors.get(chain);
    if (!fetchBlock) throw new NotPolled('unavailable', `${problem}: this node does not poll that chain`);
    const failure = await this.once(`${chain} ${block}`, () => fetchBlock(block));
    if (failure !== null) throw new PawlError('unavailable', `${problem}: ${failure}`);
  }

  private once(key: string, fetch: () => Promise<string | null>): Promise<string | null> {
    const fetching = this.inFlight.get(key) ?? fetch().finally(() => this.inFlight.delete(key));
    this.inFlight.set(key, fetching);
    return fetching;
  }
}
