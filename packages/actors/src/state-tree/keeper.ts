import { PawlError, toUtf8 } from '@pawl/protocol';
import type { Write } from '@pawl/runtime';
import { putEmptyTree, putManifest, readManifest, readPages } from '@pawl/state-tree';
import { removeTree, SliceReader, WRITE_OVERHEAD_BYTES, writesOfEdit, type Manifest } from '@pawl/state-tree';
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
}

/**
 * Moves one chain's stored tree forward. Between any two commits, each key in the tree has a value that it had at some
 * time from the end of `manifest.block` to the end of `manifest.reach`. So the diffs after `block`, up to any block at or
 * after `reach`, make the tree exact. That one rule covers a crash in a round, and a build from a state that moves.
 *
 * Nothing is written once a step's signal has aborted, so the next owner of the tree need not wait for the last.
 */
export class TreeKeeper {
  constructor(
    private readonly core: Pick<Core, 'log' | 'treeRunner'>,
    private readonly chain: string,
  ) {}

  /** Begins a tree if there is none. */
  async load(signal: AbortSignal): Promise<Manifest> {
    const { chain } = this;
    const { log } = this.core;
    await log.journal.settled();
    const stored = await log.read((view) => readManifest(view, chain));
    if (stored) return stored;
    const { latest } = log.durable.of(blockProducer, chain);
    const { number: block, end } = latest ?? { number: -1, end: 0 };
    const manifest = { block, end, reach: block, scan: latest && { after: null }, root: null };
    await this.commit([putEmptyTree(chain), putManifest(chain, manifest)], signal);
    return manifest;
  }

  /** Takes the next batch of keys from the state table, which may be ahead of the last sealed block. */
  async build(manifest: Manifest, signal: AbortSignal): Promise<Manifest> {
    const { chain } = this;
    const { log, treeRunner } = this.core;
    const { batchBytes } = treeRunner.limits;
    let { scan } = manifest;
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
    await this.apply(entries(), [], signal);
    const { pending, latest } = log.durable.of(blockProducer, chain);
    return this.save({ ...manifest, scan, reach: (pending ?? latest)?.number ?? -1 }, signal);
  }

  /** Applies the diffs up to a sealed block. A tree that cannot be brought there is removed, to be built again. */
  async advance(manifest: Manifest, { block, root: logged }: Target, signal: AbortSignal): Promise<Manifest> {
    const { chain } = this;
    const { log } = this.core;
    const discard = async (reason: string): Promise<never> => {
      await this.commit([removeTree(chain)], signal);
      throw new Error(`${reason}; the tree will be built again from the state`);
    };
    const { end } = await log.read((view) => signedBlocks.get(view, chain, block));
    const inFlux = putManifest(chain, { ...manifest, reach: block, root: null });
    const root = await this.apply(readDiffs(log, chain, manifest.block + 1, block), [inFlux], signal).catch(
      (error: unknown) => {
        // Only an archive file that is away or damaged fails a read in this way.
        if (error instanceof PawlError) return discard(`a block's diff cannot be read (${error.message})`);
        throw error;
      },
    );
    if (logged !== null && root !== logged)
      await discard(`the block log has another root for block ${block}`);
    return this.save({ block, end, reach: block, scan: null, root }, signal);
  }

  /** For a chain whose state roots have been turned off. */
  async remove(): Promise<void> {
    const { log } = this.core;
    if (await log.read((view) => readManifest(view, this.chain))) await this.commit([removeTree(this.chain)]);
  }

  /** `first` is committed together with the first edit. */
  private apply(
    writes: AsyncIterator<StoredWrites[], void>,
    first: Write[],
    signal: AbortSignal,
  ): Promise<string> {
    const { chain } = this;
    const { log, treeRunner } = this.core;
    const slices = new SliceReader((paths) => log.read((view) => readPages(view, chain, paths)));
    return treeRunner.run({
      nextWrites: async () => (signal.throwIfAborted(), (await writes.next()).value ?? null),
      readSlice: (request) => slices.read(request),
      commit: (edit) => this.commit([...first.splice(0), ...writesOfEdit(chain, edit)], signal),
    });
  }

  private async save(manifest: Manifest, signal: AbortSignal): Promise<Manifest> {
    await this.commit([putManifest(this.chain, manifest)], signal);
    return manifest;
  }

  private async commit(writes: readonly Write[], signal?: AbortSignal): Promise<void> {
    const { journal } = this.core.log;
    signal?.throwIfAborted();
    journal.append({ records: [], writes });
    await journal.settled();
  }
}
