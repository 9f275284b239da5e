import { blockProducer, diffJson, executedTo, locateBlock, readBlocks, readContents } from '@pawl/actors';
import { readStatePage, readStateValue, receiptFinder } from '@pawl/actors';
import {
  PawlError,
  type BlockContents,
  type Diff,
  type Json,
  type PendingBlock,
  type TxState,
} from '@pawl/protocol';
import type { States, View } from '@pawl/runtime';
import type { BlockOptions, BlockQueries } from '../api';
import type { Core } from '../core';
import { pageLimit, requireCount } from './arguments';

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
  { log }: Core,
  view: View,
  states: States,
  chain: string,
): (index: number) => Promise<Pick<TxState, 'block' | 'receipt'>> {
  const state = states.of(blockProducer, chain);
  const findReceipt = receiptFinder({ log, view, chain });
  let block: { number: number; end: number } | null = null;
  return async (index) => {
    if (index >= executedTo(state)) return { block: null, receipt: null };
    if (!block || index >= block.end) {
      const recent = [state.latest, state.pending].find(
        (each) => each && each.start <= index && index < each.end,
      );
      block = recent ?? (await locateBlock(view, chain, index));
    }
    return { block: block?.number ?? null, receipt: state.app && (await findReceipt(index)) };
  };
}

export function blockQueries({ log, config }: Core, chain: string): BlockQueries {
  function read<T>(use: (view: View, states: States) => Promise<T>): Promise<T> {
    if (Object.hasOwn(config.chains, chain)) return log.read(use);
    return Promise.reject(
      new PawlError('not_found', `"${chain}" is followed: its blocks and state are not kept here`),
    );
  }

  async function withContents<B extends PendingBlock>(
    view: View,
    block: B,
    wanted: BlockOptions = {},
  ): Promise<B & BlockContents> {
    if (!wanted.receipts && !wanted.diff) return block;
    const { receipts, diff } = await readContents({ log, view, chain }, block);
    return {
      ...block,
      ...(wanted.receipts && { receipts }),
      ...(wanted.diff && { diff: JSON.parse(diffJson(diff)) as Diff }),
    };
  }

  return {
    block: (which, wanted) =>
      read(async (view, states) => {
        const { latest } = states.of(blockProducer, chain);
        if (!latest) throw new PawlError('not_found', `"${chain}" has no blocks`);
        const number = which === 'latest' ? latest.number : requireCount('a block number', which);
        const [block] = number === latest.number ? [latest] : await readBlocks(view, chain, number, 1);
        if (block?.number !== number)
          throw new PawlError('not_found', `there is no block ${number}; the latest is ${latest.number}`);
        return withContents(view, block, wanted);
      }),
    pendingBlock: (wanted) =>
      read(async (view, states) => {
        const { pending } = states.of(blockProducer, chain);
        if (!pending) throw new PawlError('not_found', 'no block is open');
        const { number, start, end, timestamp } = pending;
        return withContents(view, { number, start, end, timestamp }, wanted);
      }),
    state: (key) =>
      read(async (view, states) => ({
        key,
        value: JSON.parse(await readStateValue(view, chain, key)) as Json,
        executedTo: blockEnds(states, chain).executed,
      })),
    listState: ({ prefix = '', after, limit } = {}) =>
      read(async (view, states) => {
        const page = await readStatePage(view, chain, {
          prefix,
          after: after ?? null,
          limit: pageLimit(limit),
          reverse: false,
        });
        const entries = page.entries.map(([key, json]) => ({ key, value: JSON.parse(json) as Json }));
        const next = (page.more ? entries.at(-1)?.key : null) ?? null;
        return { entries, next, executedTo: blockEnds(states, chain).executed };
      }),
  };
}
