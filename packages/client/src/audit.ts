import { appendIds, EMPTY_FRONTIER, HASH_BYTES, mustHold, rootOf, verifyCheckpoint } from '@pawl/protocol';
import type { Batch, Block, BlockContents } from '@pawl/protocol';
import { BlockLogCheck, type BlockLogReport } from './audit-block-log';
import { readBlock } from './blocks';
import { ReaderAroundGaps, type Gap } from './cold-storage';
import type { Link, Run } from './hash-chain';
import { TX_LOG } from './logs';
import type { Abortable, ConnectOptions } from './options';
import { readBatches } from './pages';
import { readCheckpoint } from './proofs';
import { Session } from './session';

export interface AuditOptions extends Abortable {
  /** A checkpoint saved earlier, which the chain must extend. */
  readonly since?: string;
  readonly onProgress?: (checked: number, total: number) => void;
}

export interface AuditReport {
  readonly origin: string;
  /** How many transactions the latest checkpoint covers. `chainHash` and `root` are at that size. */
  readonly size: number;
  readonly chainHash: string;
  readonly root: string;
  /** Both counts include genesis. */
  readonly batches: number;
  readonly blocks: number;
  readonly receipts: number;
  /** The size of the checkpoint `since`. */
  readonly since: number | null;
  readonly checkpoint: string;
  /** Null if the node serves no block log. */
  readonly blockLog: BlockLogReport | null;
  /** What is in cold storage. Its ids and headers were checked, but not its bodies, receipts or diffs. */
  readonly unread: readonly Gap[];
}

/**
 * Downloads all that a chain has signed, and checks in one pass that it tells one history. It stops at what was
 * signed when it began, or under a policy at what was witnessed then, and holds a page and a block at a time.
 */
export async function audit(connection: ConnectOptions, options: AuditOptions = {}): Promise<AuditReport> {
  const { signal, since } = options;
  const session = new Session(connection);
  const older = since === undefined ? undefined : verifyCheckpoint(since, await session.key(signal));
  const checkpoint = await readCheckpoint(session, TX_LOG, { since, signal });
  // This comes before the last block, so that it covers no later one.
  const blockLog = await BlockLogCheck.begin(session, signal);
  const lastBlock = await readBlock(session, 'latest', { signal });
  const total = Math.max(checkpoint.size, lastBlock.end);

  const batches = new BatchCheck(batchesUpTo(session, checkpoint.size, signal));
  const reader = new ReaderAroundGaps(session, signal);
  const allBlocks = reader.blocks(lastBlock.number + 1);
  const blocks = new BlockCheck(blockLog?.beside(allBlocks) ?? allBlocks);
  try {
    await batches.advance();
    await blocks.advance();
    for await (const run of reader.txs(total)) {
      await batches.check(run);
      await blocks.check(run.txs);
      options.onProgress?.(run.end.index, total);
    }
  } finally {
    await blocks.close();
  }
  const lastBatch = batches.last;
  mustHold(
    lastBatch?.end === checkpoint.size && lastBatch.root === checkpoint.root,
    'the checkpoint is not that of any batch',
  );
  mustHold(blocks.last?.hash === lastBlock.hash, `the node signed two blocks numbered ${lastBlock.number}`);
  return {
    origin: checkpoint.origin,
    size: checkpoint.size,
    chainHash: lastBatch.chainHash,
    root: checkpoint.root,
    batches: lastBatch.number + 1,
    blocks: lastBlock.number + 1,
    receipts: blocks.receipts,
    since: older?.size ?? null,
    checkpoint: checkpoint.text,
    blockLog: blockLog?.finish(lastBlock.number + 1) ?? null,
    unread: reader.gaps,
  };
}

async function* batchesUpTo(
  session: Session,
  size: number,
  signal: AbortSignal | undefined,
): AsyncGenerator<Batch> {
  for (let last: Batch | undefined; ;) {
    const from: number = last ? last.number + 1 : 0;
    const { batches } = await readBatches(session, { from, signal }, last);
    mustHold(batches.length > 0, `the node withholds batch ${from}, which its checkpoint needs`);
    for (last of batches) {
      yield last;
      if (last.end >= size) return;
    }
  }
}

/** Walks batches or blocks beside the transactions. */
class Walk<Header extends Batch | Block> {
  /** The last one whose transactions were all seen. */
  last: Header | undefined;
  protected current: Header | undefined;
  readonly #headers: AsyncGenerator<Header>;

  constructor(headers: AsyncGenerator<Header>) {
    this.#headers = headers;
  }

  /** Moves on to the next one that has transactions. */
  async advance(): Promise<void> {
    do {
      this.last = this.current;
      const next = await this.#headers.next();
      this.current = next.done ? undefined : next.value;
    } while (this.current?.end === 0);
  }

  async close(): Promise<void> {
    await this.#headers.return(undefined);
  }
}

class BatchCheck extends Walk<Batch> {
  #frontier = EMPTY_FRONTIER;

  async check({ txs, packedIds, end }: Run<Link>): Promise<void> {
    const first = end.index - txs.length;
    while (this.current && this.#frontier.size < end.index) {
      const batch = this.current;
      const [from, to] = [this.#frontier.size - first, Math.min(batch.end, end.index) - first];
      this.#frontier = appendIds(
        this.#frontier,
        packedIds.subarray(from * HASH_BYTES, to * HASH_BYTES),
      ).frontier;
      if (this.#frontier.size < batch.end) return;
      const name = `batch ${batch.number}`;
      mustHold(
        txs[to - 1]?.chainHash === batch.chainHash,
        `the node sent other transactions than ${name} signs`,
      );
      mustHold(rootOf(this.#frontier) === batch.root, `the root of ${name} is not that of its transactions`);
      await this.advance();
    }
  }
}

class BlockCheck extends Walk<Block & BlockContents> {
  receipts = 0;

  async check(txs: readonly Link[]): Promise<void> {
    for (const { index, id, chainHash } of txs) {
      if (!this.current) return;
      const { number, start, end, receipts = [] } = this.current;
      const receipt = receipts[index - start];
      if (receipts.length > 0 && (receipt?.index !== index || receipt.id !== id))
        mustHold(false, `block ${number} has no receipt for transaction ${index}`);
      if (index + 1 < end) continue;
      mustHold(
        chainHash === this.current.chainHash,
        `the node sent other transactions than block ${number} signs`,
      );
      mustHold(receipts.length <= end - start, `block ${number} has more receipts than transactions`);
      this.receipts += receipts.length;
      await this.advance();
    }
  }
}
