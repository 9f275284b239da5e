import { PawlError, type TxState } from '@pawl/protocol';
import type { States, View } from '@pawl/runtime';
import type { BlockQueries } from '../api';
import type { Core } from '../core';

export function blockEnds(_states: States, _chain: string): { executed: number; sealed: number } {
  return { executed: 0, sealed: 0 };
}

/** The number of the last sealed block, or -1. */
export function lastSealed(_states: States, _chain: string): number {
  return -1;
}

/** Finds a transaction's block and receipt. It is asked in rising order. */
export function blockLocator(
  _core: Core,
  _view: View,
  _states: States,
  _chain: string,
): (index: number) => Promise<Pick<TxState, 'block' | 'receipt'>> {
  return async () => ({ block: null, receipt: null });
}

export function blockQueries(_core: Core, chain: string): BlockQueries {
  const none = (): Promise<never> => Promise.reject(new PawlError('not_found', `"${chain}" has no blocks`));
  return { block: none, pendingBlock: none, state: none, listState: none };
}
