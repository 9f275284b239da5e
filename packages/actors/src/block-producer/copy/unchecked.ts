import { hashAt, toUtf8, type PublicConfig } from '@pawl/protocol';
import type { ClaimedResult } from '../../rerun/claim';
import type { SequencedTxs } from '../../sequencer/sequenced-run';
import { BlockCopied, BlockSealed, TxsExecuted, type BlockProducerEvent } from '../events';
import { formatWrites } from '../results';
import { sourcesOf } from '../seal';
import { bodyBytesOf } from '../take-run';
import { wrongReceipt, type SignedContents } from './signed-contents';

/** The events of a block whose results are taken on the operator's signature. */
export async function asCopied(
  contents: SignedContents,
  { app, ...limits }: PublicConfig,
  txs: SequencedTxs,
): Promise<BlockProducerEvent[]> {
  const { parent, block, diff } = contents;
  const { number, timestamp, configHash } = block;
  const newLimits = configHash === parent?.configHash ? null : limits;
  const opening = BlockCopied.make({
    number,
    timestamp,
    app,
    configHash,
    newLimits,
    diff: toUtf8(formatWrites(diff)),
  });
  return [opening, ...(await signedRuns(contents, txs)), sealing(contents)];
}

/** The block's transactions with the operator's receipts, if it has any, and no writes. */
export async function signedRuns(contents: SignedContents, txs: SequencedTxs): Promise<TxsExecuted[]> {
  const { block, claims } = contents;
  const events: TxsExecuted[] = [];
  for await (const { start, end, ids, frames } of txs.runs(block.start, block.end)) {
    const own = claims.slice(start - block.start, end - block.start);
    const foreign = own.findIndex(({ receipt }, at) => receipt.id !== hashAt(ids, at));
    if (foreign >= 0) throw wrongReceipt(contents, start - block.start + foreign, 'the receipt of another');
    const lines = own.map(
      ({ receipt, receiptJson }) => `${receiptJson}\t${JSON.stringify(receipt.reason)}\n`,
    );
    const results = toUtf8(lines.join(''));
    events.push(
      TxsExecuted.make({
        block: block.number,
        start,
        end,
        bodyBytes: bodyBytesOf(frames),
        ...tally(own),
        results,
      }),
    );
  }
  return events;
}

export function tally(
  claims: readonly ClaimedResult[],
): Pick<TxsExecuted, 'gasUsed' | 'logCount' | 'consumedCount'> {
  const sums = { gasUsed: 0, logCount: 0, consumedCount: 0 };
  for (const { receipt } of claims) {
    sums.gasUsed += receipt.gasUsed;
    sums.logCount += receipt.logs.length;
    sums.consumedCount += receipt.consumed.length;
  }
  return sums;
}

export function sealing({ block, claims }: SignedContents): BlockSealed {
  return BlockSealed.make({ block, sources: sourcesOf(claims.flatMap(({ receipt }) => receipt.consumed)) });
}
