import { mustHold, PawlError, verifyBatch, type Batch, type BatchPage, type Tx } from '@pawl/protocol';
import { hashRun, type Position, type Run } from './hash-chain';
import type { Abortable, PageOptions } from './options';
import type { Session } from './session';

const PAGE_TXS = 1000;

/** What was asked for is in an archive file that is away. */
export function isPruned(error: unknown): error is PawlError {
  return error instanceof PawlError && error.code === 'pruned';
}

/**
 * The transactions from `start` up to index `end`, which must exist. Each page is fetched while the last is used.
 * If it throws `pruned`, it has yielded all that comes before the first transaction in cold storage.
 */
export async function* readRuns(
  session: Session,
  start: Position,
  end: number,
  signal: AbortSignal | undefined,
): AsyncGenerator<Run> {
  let pageTxs = PAGE_TXS;

  async function readPage(from: number): Promise<readonly Tx[]> {
    const limit = Math.min(pageTxs, end - from);
    try {
      const { txs } = await session.get('listTxs', { from, limit }, signal);
      mustHold(txs?.length > 0, `the node withholds transaction ${from}, which it signed for`);
      mustHold(txs.length <= limit, 'the node sent more transactions than were asked for');
      return txs;
    } catch (error) {
      if (!isPruned(error) || limit === 1) throw error;
      pageTxs = Math.ceil(limit / 2);
      return readPage(from);
    }
  }

  function fetchFrom(from: number): Promise<readonly Tx[]> | undefined {
    if (from >= end) return undefined;
    const page = readPage(from);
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

export async function readBatch(
  session: Session,
  number: number | 'latest',
  { signal }: Abortable,
): Promise<Batch> {
  const key = await session.key(signal);
  const batch = await session.get('getBatch', { number }, signal);
  verifyBatch(batch, key);
  mustHold(
    number === 'latest' || batch.number === number,
    `the node sent batch ${batch.number} for ${number}`,
  );
  return batch;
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
