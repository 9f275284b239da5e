import {
  appendLeaves,
  decodeBlockLogEntry,
  EMPTY_FRONTIER,
  entryHashes,
  mustHold,
  PawlError,
} from '@pawl/protocol';
import { parseEntryBundle, rootOf, TILE_WIDTH, tileWidth, type Block } from '@pawl/protocol';
import { BLOCK_LOG, readTile } from './logs';
import { readCheckpoint, type SignedCheckpoint } from './proofs';
import type { Session } from './session';

export interface BlockLogReport {
  /** How many blocks its latest checkpoint covers. */
  readonly size: number;
  readonly root: string;
  /** How many entries have a state root. The roots are signed, and are not computed again. */
  readonly stateRoots: number;
  readonly checkpoint: string;
}

/** Holds the block log's entries against the blocks, and its checkpoint against the entries. */
export class BlockLogCheck {
  readonly #session: Session;
  readonly #checkpoint: SignedCheckpoint;
  readonly #signal: AbortSignal | undefined;
  #frontier = EMPTY_FRONTIER;
  #bundle: readonly Uint8Array[] = [];
  #stateRoots = 0;

  private constructor(session: Session, checkpoint: SignedCheckpoint, signal: AbortSignal | undefined) {
    this.#session = session;
    this.#checkpoint = checkpoint;
    this.#signal = signal;
  }

  /** Null if the node is older than the block log, or has not begun it. A policy allows neither. */
  static async begin(session: Session, signal: AbortSignal | undefined): Promise<BlockLogCheck | null> {
    try {
      return new BlockLogCheck(session, await readCheckpoint(session, BLOCK_LOG, { signal }), signal);
    } catch (error) {
      if (session.policy) throw error;
      if (error instanceof PawlError && (error.code === 'not_found' || error.code === 'not_yet')) return null;
      throw error;
    }
  }

  /** Passes on the verified blocks from genesis, each once its entry is checked. */
  async *beside<T extends Block>(blocks: AsyncIterable<T>): AsyncGenerator<T> {
    for await (const block of blocks) {
      if (block.number < this.#checkpoint.size) await this.#check(block);
      yield block;
    }
  }

  /** `blocks` is how many went through `beside`. */
  finish(blocks: number): BlockLogReport {
    const { size, root, text } = this.#checkpoint;
    mustHold(size <= blocks, `the node withholds block ${blocks}, which its block log covers`);
    mustHold(rootOf(this.#frontier) === root, "the block log's checkpoint is not that of its entries");
    return { size, root, stateRoots: this.#stateRoots, checkpoint: text };
  }

  async #check({ number, hash }: Block): Promise<void> {
    if (number % TILE_WIDTH === 0) await this.#readBundle(number / TILE_WIDTH);
    const { blockHash, stateRoot } = decodeBlockLogEntry(this.#bundle[number % TILE_WIDTH] as Uint8Array);
    mustHold(blockHash === hash, `entry ${number} of the block log is not the hash of block ${number}`);
    if (stateRoot !== null) this.#stateRoots++;
  }

  async #readBundle(index: number): Promise<void> {
    const width = tileWidth('entries', index, this.#checkpoint.size);
    const bytes = await readTile(this.#session, BLOCK_LOG, { level: 'entries', index, width }, this.#signal);
    const entries = parseEntryBundle(bytes);
    mustHold(
      entries?.length === width,
      `the node sent a malformed bundle of the block log from block ${index * TILE_WIDTH}`,
    );
    this.#bundle = entries;
    this.#frontier = appendLeaves(this.#frontier, entryHashes(entries)).frontier;
  }
}
