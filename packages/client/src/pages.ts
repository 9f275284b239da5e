import { mustHold, verifyBatch, type Batch, type BatchPage, type Tx } from '@pawl/protocol';
import { hashRun, type Position, type Run } from './hash-chain';
import type { PageOptions } from './options';
import type { Session } from './session';

const PAGE_TXS = 1000;

/** The transactions from `start` up to index `end`, which must exist. Each page is fetched while the last is used. */
export async function* readRuns(
  session: Session,
  start: Position,
  end: number,
  signal: AbortSignal | undefined,
): AsyncGenerator<Run> {
  function fetchFrom(from: number): Promise<readonly Tx[]> | undefined {
    if (from >= end) return undefined;
    const limit = Math.min(PAGE_TXS, end - from);
    const page = session.get('listTxs', { from, limit }, signal).then(({ txs }) => {
      mustHold(txs?.length > 0, `the node withholds transaction ${from}, which it signed for`);
      mustHold(txs.length <= limit, 'the node sent more transactions than were asked for');
      return txs;
    });
    page.catch(() => {}); // The consumer may stop before it comes to this page.
    return page;
  }

  let position = start;
  for (let page = fetchFrom(start.index); page;) {
    const txs = await page;
    page = fetchFrom(position.index + txs.length);
    const run = hashRun(position, txs);
    position = run.end;
    yield run;
  }
}

/** A page of signed batches, each the parent of the next. */
export async function readBatches(
  session: Session,
  { from = 0, limit, signal }: PageOptions,
  parent?: Batch,
): Promise<BatchPage> {
  const key = await session.key(signal);
  const { batches } = await session.get('listBatches', { from, limit }, signal);
  mustHold(Array.isArray(batches), 'the node sent a malformed page of batches');
  const page: readonly Batch[] = batches;
  page.forEach((batch, i) => {
    verifyBatch(batch, key, page[i - 1] ?? parent);
    mustHold(batch.number === from + i, `the node sent batch ${batch.number} where ${from + i} was due`);
  });
  return { batches: page, next: from + page.length };
}
