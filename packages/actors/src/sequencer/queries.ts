import {
  chainHashes,
  frameBody,
  frameLength,
  fromHex,
  hashAt,
  isHash,
  parseFrames,
  PawlError,
  toBase64,
} from '@pawl/protocol';
import type { Frames, Tx, TxPage } from '@pawl/protocol';
import type { PageOptions } from '../api';
import type { Core } from '../core';
import { pageLimit, requireCount } from '../queries/arguments';
import type { SequencedRun } from './sequenced-run';

const PAGE_BYTES = 4 * 1024 * 1024;

export type TxPageOptions = PageOptions & { readonly maxBytes?: number };

export interface TxQueries {
  txs(options?: TxPageOptions): Promise<TxPage>;
  /** The bodies of the same page, and nothing else. */
  frames(options: TxPageOptions): Promise<Frames>;
  indexOf(id: string): Promise<number>;
}

export function txQueries(core: Core, chain: string): TxQueries {
  return {
    async txs(options = {}) {
      const txs = (await readRuns(core, chain, options)).flatMap(txsOf);
      return { txs, next: (options.from ?? 0) + txs.length };
    },
    frames: async (options) =>
      parseFrames(Buffer.concat((await readRuns(core, chain, options)).map(({ frames }) => frames.bytes))),
    indexOf: (id) => indexOfId(core, chain, id),
  };
}

/** A page ends at its limit, or once its bodies reach `maxBytes`. */
async function readRuns(
  { runs }: Core,
  chain: string,
  { from = 0, limit, maxBytes = PAGE_BYTES }: TxPageOptions,
): Promise<SequencedRun[]> {
  const source = runs.of(chain);
  const end = Math.min(source.size(), requireCount('from', from) + pageLimit(limit));
  const page: SequencedRun[] = [];
  let bytes = 0;
  for await (const run of source.runs(from, end)) {
    let taken = 0;
    while (run.start + taken < run.end && bytes < maxBytes) bytes += frameLength(run.frames, taken++);
    page.push(run.slice(run.start, run.start + taken));
    if (bytes >= maxBytes) break;
  }
  return page;
}

function txsOf({ start, ids, frames, fromChainHash }: SequencedRun): Tx[] {
  return chainHashes(fromChainHash, ids).map((chainHash, i) => ({
    index: start + i,
    id: hashAt(ids, i),
    chainHash,
    body: toBase64(frameBody(frames, i)),
  }));
}

export async function indexOfId({ ids, config }: Core, chain: string, id: string): Promise<number> {
  if (!isHash(id)) throw new PawlError('invalid', 'an id is 64 lowercase hex digits');
  if (!Object.hasOwn(config.chains, chain))
    throw new PawlError('not_found', `"${chain}" is followed, and has no transactions here`);
  const [index] = await ids.of(chain).find(fromHex(id));
  if (typeof index !== 'number') throw new PawlError('not_found', `no transaction has the id ${id}`);
  return index;
}
