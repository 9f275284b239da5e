import { toHex, type Block } from '@pawl/protocol';
import type { Line } from '@pawl/runtime';
import { batchedTo, batchMaker } from '../../batch-maker/model';
import { signedBatches } from '../../batch-maker/projection';
import { fork, mustFollowBlock } from '../../mirror/forks';
import type { Mirroring } from '../../mirror/mirroring';
import type { MirrorHost } from '../../mirror/ports';
import type { SourceApi } from '../../mirror/source';
import type { Readiness, Source } from '../../mirror/sources';
import { readIds } from '../../sequencer/projection';
import { chainHashAt } from '../../sequencer/sequenced-run';
import { bareContents, signedContents, type SignedContents } from './signed-contents';

const PAGE = { blocks: 256, txs: 30_000 };
/** The next page is fetched while the app runs, unless this much is in hand. */
const AHEAD = { blocks: 256, length: 6 * 1024 * 1024 };

/** Fetches the blocks whose transactions this node holds, with their contents, and verifies them against their headers. */
export class BlockFeed {
  private inHand: SignedContents[] = [];
  private fetching: Promise<void> | null = null;
  /** How things stood when the next block was found to lack its transactions. */
  private lackedAt = '';
  /** The block in hand that could not be stored at the last try. */
  private heldUp: SignedContents | null = null;
  private readonly turns: Line;

  constructor(
    private readonly host: MirrorHost,
    private readonly mirroring: Mirroring,
  ) {
    this.turns = host.turns.line();
    mirroring.onChange(() => this.dropLost());
  }

  /** Says that this block has to wait. */
  holdUp(contents: SignedContents): void {
    this.heldUp = contents;
    this.dropLost();
  }

  /** If no source still has the block that waits, it may have been lost with its operator. The heir will sign another. */
  private dropLost(): void {
    const { heldUp, mirroring } = this;
    if (!heldUp || mirroring.sources.all.some(hasMoreThan(heldUp.parent))) return;
    if (this.inHand[0] === heldUp) this.inHand = [];
    this.heldUp = null;
  }

  readiness(latest: Block | null): Readiness {
    const last = this.lastAfter(latest);
    return last === latest ? this.sourcesAfter(latest) : 'ready';
  }

  /** The block after `latest`, if it can be had now. */
  async next(latest: Block | null): Promise<SignedContents | null> {
    if (this.lastAfter(latest) === latest) await this.fetchAfter(latest);
    const last = this.lastAfter(latest);
    const length = this.inHand.reduce((sum, each) => sum + each.length, 0);
    const hasRoom = this.inHand.length < AHEAD.blocks && length < AHEAD.length;
    if (last !== latest && hasRoom && this.sourcesAfter(last) === 'ready')
      this.fetchAfter(last).catch((error: unknown) => this.host.log.journal.fail(error as Error));
    return this.inHand[0] ?? null;
  }

  /** Lets go of what is stored, and gives the last block in hand. */
  private lastAfter(latest: Block | null): Block | null {
    while (this.inHand[0] && this.inHand[0].block.number <= (latest?.number ?? -1)) this.inHand.shift();
    // The events of a step were lost to a crash.
    if (this.inHand[0] && this.inHand[0].parent?.hash !== latest?.hash) this.inHand = [];
    return this.inHand.at(-1)?.block ?? latest;
  }

  private sourcesAfter(parent: Block | null): Readiness {
    const { log, chain } = this.host;
    // Block 0 needs no transaction, but the chain must have been created.
    if (!log.durable.of(batchMaker, chain).latest || this.lackedAt === this.standing(parent)) return 'idle';
    return this.mirroring.sources.readiness('blocks', hasMoreThan(parent));
  }

  private standing(parent: Block | null): string {
    const { log, chain } = this.host;
    return [parent?.number, batchedTo(log.durable, chain), this.mirroring.news].join();
  }

  private fetchAfter(parent: Block | null): Promise<void> {
    const { mirroring } = this;
    const standing = this.standing(parent);
    const fetch = async (): Promise<void> => {
      const page = await mirroring.orHalt(
        mirroring.sources.use(
          'blocks',
          hasMoreThan(parent),
          ({ api }) => this.readPage(api, parent),
          (blocks) => blocks.reduce((txs, { block }) => txs + block.end - block.start, 0),
        ),
      );
      if (page?.length === 0) this.lackedAt = standing;
      if ((this.inHand.at(-1)?.block ?? parent)?.hash === parent?.hash) this.inHand.push(...(page ?? []));
    };
    return (this.fetching ??= fetch().finally(() => ((this.fetching = null), mirroring.changed())));
  }

  /** The headers come first, since they bound what the contents may take. */
  private async readPage(api: SourceApi, parent: Block | null): Promise<SignedContents[]> {
    const { log, chain, mirror } = this.host;
    const [from, batched] = [(parent?.number ?? -1) + 1, batchedTo(log.durable, chain)];
    const blocks: Block[] = [];
    const parentOf = (at: number): Block | null => blocks[at - 1] ?? parent;
    for (const block of await api.blocks(from, PAGE.blocks)) {
      mustFollowBlock(parentOf(blocks.length), block, mirror.key);
      if (block.end > batched || block.configHash !== (blocks[0] ?? block).configHash) break;
      if (blocks.push(block) && block.end - (parent?.end ?? 0) >= PAGE.txs) break;
    }
    const bare = blocks.map((block, at) => bareContents(parentOf(at), block));
    const given = bare.includes(null)
      ? await api.contents(from, blocks.length, blocks[0]?.configHash !== parent?.configHash)
      : bare;
    const page: SignedContents[] = [];
    for (const [at, block] of blocks.slice(0, given.length).entries()) {
      await this.mustBeOfOwnOrder(block);
      page.push(bare[at] ?? (await signedContents(parentOf(at), block, given[at], this.turns)));
    }
    return page;
  }

  private async mustBeOfOwnOrder(header: Block): Promise<void> {
    const { log, chain, runs } = this.host;
    const chainHash = await chainHashAt(runs.of(chain), header.end);
    if (chainHash === header.chainHash) return;
    throw await log.read(async (view) => {
      const batch = await signedBatches.locate(view, chain, header.end - 1);
      const ids = toHex(await readIds(view, chain, header.end, batch.end));
      const exhibit = { kind: 'order', header, batch, chainHash, ids } as const;
      const difference = `block ${header.number} and batch ${batch.number} are of different transactions`;
      return fork(difference, exhibit, { log: 'blocks', size: header.number + 1 });
    });
  }
}

const hasMoreThan = (parent: Block | null) => (source: Source) => source.blocks > (parent?.number ?? -1) + 1;
