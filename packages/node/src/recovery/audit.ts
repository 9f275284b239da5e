// Checks what an event claims against its own bytes, the chain's key, and the events before it.
import {
  batchMaker,
  blockProducer,
  diffJson,
  locateRuns,
  readContents,
  readIds,
  receiptOf,
  SequencedRun,
  sequencer,
} from '@pawl/actors';
import type {
  BatchMakerEvent,
  BatchSigned,
  BlockProducerEvent,
  BlockSealed,
  SequencerEvent,
  TxsSequenced,
} from '@pawl/actors';
import {
  appendIds,
  canonicalJson,
  configHash,
  extendChainHash,
  frameCount,
  hashAt,
  hashFrames,
} from '@pawl/protocol';
import {
  merkleRoot,
  mustHold,
  parseFrames,
  parseVerifierKey,
  rootOf,
  sha256,
  verifyBatch,
  verifyBlock,
} from '@pawl/protocol';
import { ZERO_HASH, type Frontier, type TileHash, type Verifier } from '@pawl/protocol';
import type { Catalog, ReplayStep, View } from '@pawl/runtime';

const IDS_PER_READ = 65_536;

type Audited = SequencerEvent | BatchMakerEvent | BlockProducerEvent;

export class Auditor {
  private readonly verifiers = new Map<string, Verifier>();

  constructor(
    private readonly view: View,
    private readonly catalog: Catalog,
  ) {}

  /** Throws unless the event's hashes and signatures hold. It reads nothing, so the fault is the event's. */
  checkAlone(step: ReplayStep): void {
    const { before, entry } = step;
    const event = entry.event as Audited;
    switch (event.type) {
      case 'ChainCreated':
        return mustHold(
          parseVerifierKey(event.verifierKey).origin === event.origin,
          'its key is of another origin',
        );
      case 'TxsSequenced':
        return checkRun(event);
      case 'BatchSigned':
        verifyBatch(
          event.batch,
          this.verifier(step),
          before.of(batchMaker, entry.stream).latest ?? undefined,
        );
        return mustHold(
          event.batch.end <= before.of(sequencer, entry.stream).size,
          'it covers what is not sequenced',
        );
      case 'BlockOpened': {
        const expected = event.newConfig
          ? configHash(event.newConfig)
          : before.of(blockProducer, entry.stream).latest?.configHash;
        return mustHold(
          event.configHash === expected,
          `block ${event.number} has the hash of another config`,
        );
      }
      case 'TxsExecuted':
        return mustHold(
          event.end <= before.of(sequencer, entry.stream).size,
          'it covers what is not sequenced',
        );
      case 'BlockSealed': {
        const { latest, pending } = before.of(blockProducer, entry.stream);
        verifyBlock(event.block, this.verifier(step), latest ?? undefined);
        const opened =
          pending?.timestamp === event.block.timestamp && pending.configHash === event.block.configHash;
        return mustHold(opened, `block ${event.block.number} is not the block that was opened`);
      }
    }
  }

  /** Rejects unless a batch or block holds what it says. It reads projections, so the fault may be theirs. */
  checkContents(step: ReplayStep): Promise<void> | null {
    const event = step.entry.event as Audited;
    if (event.type === 'BatchSigned') return this.checkBatch(step, event);
    return event.type === 'BlockSealed' ? this.checkBlock(step, event) : null;
  }

  /** Adds a chain's ids up to `end` to its tree. */
  async grow(
    chain: string,
    frontier: Frontier,
    end: number,
  ): Promise<{ frontier: Frontier; tileHashes: TileHash[] }> {
    const tileHashes: TileHash[] = [];
    for (let start = frontier.size; start < end; start += IDS_PER_READ) {
      const grown = appendIds(
        frontier,
        await readIds(this.view, chain, start, Math.min(end, start + IDS_PER_READ)),
      );
      frontier = grown.frontier;
      tileHashes.push(...grown.tileHashes);
    }
    return { frontier, tileHashes };
  }

  private async checkBatch(
    { before, entry: { stream } }: ReplayStep,
    { batch, frontier, tileHashes }: BatchSigned,
  ): Promise<void> {
    const name = `batch ${batch.number}`;
    const grown = await this.grow(stream, before.of(batchMaker, stream).frontier, batch.end);
    mustHold(batch.root === rootOf(grown.frontier), `the root of ${name} is not that of its transactions`);
    mustHold(
      canonicalJson(grown) === canonicalJson({ frontier, tileHashes }),
      `${name} records another tree than its own`,
    );
    mustHold(
      batch.chainHash === (await this.chainHashBelow(stream, batch.end)),
      `the chain hash of ${name} is not that of its transactions`,
    );
  }

  private async checkBlock(
    { before, entry: { stream } }: ReplayStep,
    { block, sources }: BlockSealed,
  ): Promise<void> {
    const name = `block ${block.number}`;
    const { results, consumed, diff } = await readContents(
      { catalog: this.catalog, view: this.view, chain: stream },
      block,
    );
    mustHold(
      block.receiptsRoot === merkleRoot(results.map(({ receiptJson }) => receiptJson)),
      `the receipts of ${name} do not match its receiptsRoot`,
    );
    const parentState = before.of(blockProducer, stream).latest?.stateHash ?? ZERO_HASH;
    mustHold(
      block.stateHash === extendChainHash(parentState, sha256(diffJson(diff))),
      `the writes of ${name} do not match its stateHash`,
    );
    mustHold(
      block.chainHash === (await this.chainHashBelow(stream, block.end)),
      `the chain hash of ${name} is not that of its transactions`,
    );
    const ids = await readIds(this.view, stream, block.start, block.start + results.length);
    mustHold(
      results.every((result, i) => receiptOf(result).id === hashAt(ids, i)),
      `${name} has a receipt of another transaction`,
    );
    const names = (each: readonly { chain: string; block: number }[]): string =>
      [...new Set(each.map((source) => `${source.chain}/${source.block}`))].join();
    mustHold(names(sources) === names(consumed), `${name} lists other sources than its receipts consumed`);
  }

  private async chainHashBelow(chain: string, end: number): Promise<string> {
    for await (const { offset } of locateRuns(this.view, chain, Math.max(0, end - 1), end)) {
      const [event] = (await this.catalog.events<TxsSequenced>(this.view, chain, [offset])) as [TxsSequenced];
      return new SequencedRun(event).slice(event.start, end).chainHash;
    }
    return ZERO_HASH;
  }

  private verifier({ before, entry: { stream } }: ReplayStep): Verifier {
    const { identity } = before.of(sequencer, stream);
    mustHold(identity !== null, 'its chain was never created');
    const verifier = this.verifiers.get(stream) ?? parseVerifierKey(identity.verifierKey);
    this.verifiers.set(stream, verifier);
    return verifier;
  }
}

function checkRun({ start, end, ids, bodies, fromChainHash, chainHash }: TxsSequenced): void {
  const frames = parseFrames(bodies);
  mustHold(
    frameCount(frames) === end - start,
    `it has ${frameCount(frames)} bodies for ${end - start} places`,
  );
  const actual = hashFrames(frames);
  if (Buffer.compare(actual, ids) !== 0) {
    const at = actual.findIndex((byte, i) => byte !== ids[i]);
    mustHold(
      false,
      `the body of transaction ${start + Math.max(0, Math.floor(at / 32))} does not match its id`,
    );
  }
  mustHold(extendChainHash(fromChainHash, ids) === chainHash, 'its chain hash does not follow from its ids');
}
