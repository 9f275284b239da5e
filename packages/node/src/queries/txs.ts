import type { SequencedRun } from '@pawl/actors';
import {
  chainHashes,
  frameBody,
  frameLength,
  fromHex,
  hashAt,
  isHash,
  PawlError,
  toBase64,
} from '@pawl/protocol';
import type { Tx, TxPage } from '@pawl/protocol';
import type { PageOptions } from '../api';
import type { Core } from '../core';
import { pageLimit, requireCount } from './arguments';

const PAGE_BYTES = 4 * 1024 * 1024;

/** A page ends at its limit, or once its bodies reach `maxBytes`. */
export async function readTxPage(
  { runs }: Core,
  chain: string,
  { from = 0, limit, maxBytes = PAGE_BYTES }: PageOptions & { readonly maxBytes?: number } = {},
): Promise<TxPage> {
  const source = runs.of(chain);
  const end = Math.min(source.size(), requireCount('from', from) + pageLimit(limit));
  const txs: Tx[] = [];
  let bytes = 0;
  for await (const run of source.runs(from, end)) {
    let taken = 0;
    while (run.start + taken < run.end && bytes < maxBytes) bytes += frameLength(run.frames, taken++);
    txs.push(...txsOf(run.slice(run.start, run.start + taken)));
    if (bytes >= maxBytes) break;
  }
  return { txs, next: from + txs.length };
}

function txsOf({ start, ids, frames, fromChainHash }: SequencedRun): Tx[] {
  return chainHashes(fromChainHash, ids).map((chainHash, i) => ({
    index: start + i,
    id: hashAt(ids, i),
    chainHash,
    body: toBase64(frameBody(frames, i)),
  }));
}

export async function indexOfId({ ids }: Core, chain: string, id: string): Promise<number> {
  if (!isHash(id)) throw new PawlError('invalid', 'an id is 64 lowercase hex digits');
  const [index] = await ids.of(chain).find(fromHex(id));
  if (typeof index !== 'number') throw new PawlError('not_found', `no transaction has the id ${id}`);
  return index;
}
