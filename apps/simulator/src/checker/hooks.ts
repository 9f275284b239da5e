// Whether each timer and each log reached its hook exactly once. It reads the receipts alone, and not the model's verdicts.
import { isDeepStrictEqual } from 'node:util';
import type { InboxLog } from '@pawl/app-host';
import type { ChainConfig } from '@pawl/node';
import type { Receipt } from '@pawl/protocol';
import { hasHooks } from '../app';
import type { Stage } from '../stage';
import { matches } from './model-system';
import type { Shown } from './shown';

interface Told {
  readonly key: string;
  readonly at: number;
  /** Which call of `schedule` it was. */
  readonly id: string;
}

/** The simulated app logs each `schedule`, `unschedule` and firing, and makes a savepoint after each. */
export function requireTimersOnce(
  shown: Shown,
  blocks: readonly { readonly timestamp: number; readonly receipts?: readonly Receipt[] }[],
  { app }: ChainConfig,
): void {
  const waiting = new Map<string, Told>();
  for (const { timestamp, receipts = [] } of blocks) {
    for (const { topic, data } of receipts.flatMap(({ logs }) => logs)) {
      const timer = data as unknown as Told;
      if (topic === 'scheduled') waiting.set(timer.key, timer);
      if (topic === 'unscheduled') waiting.delete(timer.key);
      if (topic !== 'fired') continue;
      if (waiting.get(timer.key)?.id !== timer.id)
        shown.fail('Exactly once', `timer ${timer.id} fired twice, or after it was removed or replaced`);
      if (timestamp < timer.at) shown.fail('Exactly once', `timer ${timer.id} fired before its time`);
      if ([...waiting.values()].some(({ at }) => at < timer.at))
        shown.fail('One order', `timer ${timer.id} fired before an earlier one`);
      waiting.delete(timer.key);
    }
  }
  for (const { id } of hasHooks(app) ? waiting.values() : [])
    shown.fail('Exactly once', `timer ${id} never fired`);
}

/** `consumable` gives a chain's logs as they are for good. */
export function requireDeliveriesOnce(
  { checker }: Stage,
  shown: Shown,
  receipts: readonly Receipt[],
  { inbox }: ChainConfig,
  consumable: (chain: string) => readonly InboxLog[],
): void {
  const nameOf = ({ chain, block, logIndex }: InboxLog): string =>
    `log ${logIndex} of block ${block} of "${chain}"`;
  const delivered = new Set<string>();
  for (const { topic, data } of receipts.flatMap(({ logs }) => logs)) {
    if (topic !== 'delivered') continue;
    const log = data as unknown as InboxLog;
    if (delivered.has(nameOf(log))) shown.fail('Exactly once', `${nameOf(log)} was delivered twice`);
    if (!consumable(log.chain).some((each) => nameOf(each) === nameOf(log) && isDeepStrictEqual(each, log)))
      shown.fail('Heads are sound', `${nameOf(log)} was delivered, and is no final log of that chain`);
    delivered.add(nameOf(log));
  }
  for (const entry of inbox) {
    const filter = { ...entry, fromBlock: entry.fromBlock ?? checker.heads.anchorOf(entry.chain) ?? 0 };
    for (const log of consumable(entry.chain))
      if (matches(filter, log) && !delivered.has(nameOf(log)))
        shown.fail('Exactly once', `${nameOf(log)} was never delivered`);
  }
}
