import { PawlError, toUtf8 } from '@pawl/protocol';
import { SliceReader, WRITE_OVERHEAD_BYTES, type CachedTree, type Manifest } from '@pawl/state-tree';
import { readStatePage } from '../block-producer/app-state';
import { blockProducer } from '../block-producer/model';
import { signedBlocks } from '../block-producer/projection';
import { formatWrites } from '../block-producer/results';
import type { Core } from '../core';
import { readDiffs } from './diffs';
import type { StoredWrites } from './job';

const KEYS_PER_READ = 2048;

/** A block that needs a root. If the block log has that root already, the tree must come to the same. */
export interface Target {
  readonly block: number;
  readonly root: string | null;
  /** Nothing goes on without this root, so a tree that is past the block must begin again. */
  readonly isRequired?: true;
}

/**
 * Moves one chain's tree forward. At every instant, each key in the tree has a value that it had at some time from the
 * end of `manifest.block` to the end of `manifest.reach`. So the diffs after `block`, up to any block at or after
 * `reach`, make the tree exact. That one rule covers a crash in a round, and a build from a state that moves.
 */
export class TreeKeeper {
  private readonly tree: CachedTree;

  constructor(
    private readonly core: Pick<Core, 'log' | 'logger' | 'trees' | 'treeRunner'>,
    private readonly chain: string,
    /** A mirror checks the root of every past block that has one, so its tree can only grow from the diffs. */
    private readonly isMirror = false,
  ) {
    this.tree = core.trees.of(chain);
  }

  /** A new tree is built from the state, unless no block is sealed yet. */
  load(signal: AbortSignal): Promise<Manifest> {
    return this.tree.load(() => {
      const latest = this.isMirror ? null : this.core.log.durable.of(blockProducer, this.chain).latest;
      const { number: block, end } = latest ?? { number: -1, end: 0 };
      return { block, end, reach: block, scan: latest && { after: null }, root: null };
    }, signal);
  }

  /** Takes the next batch of keys from the state table, which may be ahead of the last sealed block. */
  async build(manifest: Manifest, signal: AbortSignal): Promise<Manifest> {
    const { chain } = this;
    const { log, logger, treeRunner } = this.core;
    const { batchBytes } = treeRunner.limits;
    let { scan } = manifest;
    logger.info('Building the state tree', { chain, after: scan?.after });
    async function* entries(): AsyncGenerator<StoredWrites[], void> {
      for (let bytes = 0; scan && bytes < batchBytes;) {
        const range = {
          prefix: '',
          after: scan.after,
          limit: Math.min(KEYS_PER_READ, batchBytes),
          reverse: false,
        };
        const page = await log.read((view) => readStatePage(view, chain, range));
        const pairs = toUtf8(formatWrites(page.entries));
        bytes += pairs.length + page.entries.length * WRITE_OVERHEAD_BYTES;
        scan = page.more ? { after: page.entries.at(-1)?.[0] ?? null } : null;
        yield [{ pairs }];
      }
    }
    await this.apply(entries(), manifest, signal);
    if (!scan) logger.info('Built the state tree', { chain });
    const { pending, latest } = log.durable.of(blockProducer, chain);
    return this.arrive({ ...manifest, scan, reach: (pending ?? latest)?.number ?? -1 }, signal);
  }

  /** Applies the diffs up to a sealed block. A tree that cannot be brought there is removed, to be built again. */
  async advance(manifest: Manifest, { block, root: logged }: Target, signal: AbortSignal): Promise<Manifest> {
    const { chain } = this;
    const { log } = this.core;
    const discard = async (reason: string): Promise<never> => {
      await this.tree.remove(signal);
      throw new Error(`${reason}; the tree will be built again`);
    };
    if (block < manifest.reach) await discard(`it is past block ${block}, whose root must be checked`);
    const { end } = await log.read((view) => signedBlocks.get(view, chain, block));
    const diffs = readDiffs(log, chain, manifest.block + 1, block);
    const root = await this.apply(diffs, { ...manifest, reach: block, root: null }, signal).catch(
      (error: unknown) => {
        // Only an archive file that is away or damaged fails a read in this way.
        if (error instanceof PawlError && !this.isMirror)
          return discard(`a block's diff cannot be read (${error.message})`);
        throw error;
      },
    );
    if (logged !== null && root !== logged)
      await discard(`the block log has another root for block ${block}`);
    return this.arrive({ block, end, reach: block, scan: null, root }, signal);
  }

  /** `meanwhile` is the tree's manifest from its first change on. */
  private async apply(
    writes: AsyncIterator<StoredWrites[], void>,
    meanwhile: Manifest,
    signal: AbortSignal,
  ): Promise<string> {
    const { tree } = this;
    const slices = new SliceReader(tree.readPages);
    return this.core.treeRunner.run({
      async nextWrites() {
        signal.throwIfAborted();
        return (await writes.next()).value ?? null;
      },
      readSlice: (request) => slices.read(request),
      commit: (edit) => tree.change(meanwhile, signal, edit),
    });
  }

  private async arrive(manifest: Manifest, signal: AbortSignal): Promise<Manifest> {
    await this.tree.change(manifest, signal);
    return manifest;
  }
}
