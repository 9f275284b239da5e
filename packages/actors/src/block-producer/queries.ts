import {
  PawlError,
  type Block,
  type BlockContents,
  type Json,
  type PendingBlock,
  type TxState,
} from '@pawl/protocol';
import type { States, View } from '@pawl/runtime';
import type { BlockOptions, BlockQueries, PageOptions } from '../api';
import type { Core } from '../core';
import { noneYet } from '../mirror/none-yet';
import { missingRow } from '../missing-row';
import { pageLimit, requireCount } from '../queries/arguments';
import { readStatePage, readStateValue } from './app-state';
import { readConfig } from './config';
import { hasReceipts, readContents, resultFinder } from './contents';
import { blockProducer, executedTo } from './model';
import { diffJson } from './parts';
import { signedBlocks } from './projection';
import { readReceiptRuns, type ReceiptRun } from './receipt-runs';
import { fullReceiptJson, receiptOf } from './results';

/** A page of blocks ends with the one that takes it to this many characters. */
const PAGE_LENGTH = 2 * 1024 * 1024;

export function blockEnds(states: States, chain: string): { executed: number; sealed: number } {
  const state = states.of(blockProducer, chain);
  return { executed: executedTo(state), sealed: state.latest?.end ?? 0 };
}

/** The number of the last sealed block, or -1. */
export function lastSealed(states: States, chain: string): number {
  return states.of(blockProducer, chain).latest?.number ?? -1;
}

/** Finds a transaction's block, which may be the pending one, and its receipt. It is asked in rising order. */
export function blockLocator(
  { log, recentResults }: Core,
  view: View,
  states: States,
  chain: string,
): (index: number) => Promise<Pick<TxState, 'block' | 'receipt'>> {
  const state = states.of(blockProducer, chain);
  const stored = { catalog: log.catalog, view, chain };
  const findResult = resultFinder(stored);
  let block: PendingBlock | null = null;
  return async (index) => {
    if (index >= executedTo(state)) return { block: null, receipt: null };
    if (!block || index >= block.end) {
      const recent = [state.latest, state.pending].find(
        (each) => each && each.start <= index && index < each.end,
      );
      block = recent ?? (await signedBlocks.locate(view, chain, index));
    }
    const result = state.app && (recentResults.find(chain, index) ?? (await findResult(index)));
    if (state.app && !result && (await hasReceipts(stored, block)))
      throw missingRow(chain, `the receipt of transaction ${index}`);
    return { block: block.number, receipt: result && receiptOf(result) };
  };
}

export interface BlockJsonQueries extends BlockQueries {
  /** Joined from stored text, so that it takes little more memory than the block's own bounded size. */
  blockJson(which: number | 'latest' | 'pending', options?: BlockOptions): Promise<string>;
  /** `{blocks, next}`, with at least one block if `from` is sealed. */
  blockPageJson(options?: PageOptions & BlockOptions): Promise<string>;
  /** Consecutive runs of receipts from an index that has executed. There is at least one. */
  receiptRuns(from: number, maxBytes: number): Promise<ReceiptRun[]>;
  /** The number of the last sealed block. */
  lastSealed(): number;
}

async function findBlock(
  core: Core,
  view: View,
  states: States,
  chain: string,
  which: number | 'latest' | 'pending',
): Promise<PendingBlock> {
  const { latest, pending } = states.of(blockProducer, chain);
  if (which === 'pending') {
    if (!pending) throw new PawlError('not_found', 'no block is open');
    const { number, start, end, timestamp } = pending;
    return { number, start, end, timestamp };
  }
  if (!latest) throw noneYet(core, chain, 'blocks');
  if (which === 'latest' || which === latest.number) return latest;
  if (which < latest.number) return signedBlocks.get(view, chain, which);
  throw new PawlError('not_found', `there is no block ${which}; the latest is ${latest.number}`);
}

export function blockQueries(core: Core, chain: string): BlockJsonQueries {
  const { log, config } = core;
  function read<T>(use: (view: View, states: States) => Promise<T>): Promise<T> {
    if (Object.hasOwn(config.chains, chain)) return log.read(use);
    return Promise.reject(
      new PawlError('not_found', `"${chain}" is followed: its blocks and state are not kept here`),
    );
  }

  async function jsonOf(
    view: View,
    states: States,
    block: PendingBlock,
    wanted: BlockOptions,
  ): Promise<string> {
    const stored = { catalog: log.catalog, view, chain };
    let json = JSON.stringify(block).slice(0, -1);
    if (wanted.config) json += `,"config":${JSON.stringify(await readConfig(stored, states, block.number))}`;
    if (!wanted.receipts && !wanted.diff) return `${json}}`;
    const { results, diff } = await readContents(stored, block);
    if (wanted.receipts) json += `,"receipts":[${results.map(fullReceiptJson).join()}]`;
    if (wanted.diff) json += `,"diff":${diffJson(diff)}`;
    return `${json}}`;
  }

  const blockJson: BlockJsonQueries['blockJson'] = (which, wanted = {}) =>
    read(async (view, states) =>
      jsonOf(view, states, await findBlock(core, view, states, chain, which), wanted),
    );

  return {
    blockJson,
    blockPageJson: ({ from = 0, limit, ...wanted } = {}) =>
      read(async (view, states) => {
        const sealed = Math.max(0, lastSealed(states, chain) + 1 - requireCount('from', from));
        const page: string[] = [];
        let length = 0;
        for (const block of await signedBlocks.getRange(
          view,
          chain,
          from,
          Math.min(sealed, pageLimit(limit)),
        )) {
          // A later block that is in cold storage must not fail the read of those before it.
          const json = await jsonOf(view, states, block, wanted).catch((error: unknown) => {
            if (page.length === 0 || !(error instanceof PawlError)) throw error;
          });
          if (json === undefined) break;
          page.push(json);
          if ((length += json.length) >= PAGE_LENGTH) break;
        }
        return `{"blocks":[${page.join()}],"next":${from + page.length}}`;
      }),
    receiptRuns: (from, maxBytes) =>
      read(async (view, states) => {
        const { executed } = blockEnds(states, chain);
        const runs = await readReceiptRuns({ catalog: log.catalog, view, chain }, from, executed, maxBytes);
        // This throws if receipts are missing that should be there.
        if (runs[0]?.results.length === 0) await blockLocator(core, view, states, chain)(from);
        return runs;
      }),
    lastSealed: () => lastSealed(log.durable, chain),
    async block(which, wanted) {
      if (which !== 'latest') requireCount('a block number', which);
      return JSON.parse(await blockJson(which, wanted)) as Block & BlockContents;
    },
    pendingBlock: async (wanted) =>
      JSON.parse(await blockJson('pending', wanted)) as PendingBlock & BlockContents,
    state: (key) =>
      read(async (view, states) => ({
        key,
        value: JSON.parse(await readStateValue(view, chain, key)) as Json,
        executedTo: blockEnds(states, chain).executed,
      })),
    listState: ({ prefix = '', after, limit, reverse = false } = {}) =>
      read(async (view, states) => {
        const page = await readStatePage(view, chain, {
          prefix,
          after: after ?? null,
          limit: pageLimit(limit),
          reverse,
        });
        const entries = page.entries.map(([key, json]) => ({ key, value: JSON.parse(json) as Json }));
        const next = (page.more ? entries.at(-1)?.key : null) ?? null;
        return { entries, next, executedTo: blockEnds(states, chain).executed };
      }),
  };
}
