// System transactions as the manual describes them, over a plain object and with no index of any kind.
import type { ConsumedLog, LogRef } from '@pawl/actors';
import type { InboxLog } from '@pawl/app-host';
import type { Json, Signer } from '@pawl/protocol';
import { digest } from './formats';
import { entriesOf, type State } from './model-call';

const PREFIX = '\0pawl system v1\n';
export const RESERVED = '\0pawl/';
export const ACTIVATION = `${RESERVED}activation`;
export const TIMER = `${RESERVED}timer/`;
export const INBOX = `${RESERVED}inbox/`;

export interface Filter {
  readonly address: string | null;
  readonly topic: string | null;
  readonly fromBlock: number;
}
type Place = Omit<LogRef, 'chain'>;
type Cursor = Filter & { readonly next: Place; readonly active: boolean };

export interface Setting {
  readonly at: number;
  readonly setting: number;
  readonly data: Json;
}

export type Claim =
  | { readonly kind: 'open' }
  | { readonly kind: 'timer'; readonly key: string; readonly at: number; readonly setting: number }
  | { readonly kind: 'subscribe'; readonly chain: string; readonly filters: readonly Filter[] }
  | ({ readonly kind: 'log' } & LogRef);

/** Null for a user's transaction. No simulated user sends a look-alike. */
export function claimIn(body: Uint8Array): Claim | null {
  const text = Buffer.from(body).toString();
  return text.startsWith(PREFIX) ? (JSON.parse(text.slice(PREFIX.length)) as Claim) : null;
}

export function activationOf(origin: string, start: number, index: number, signer: Signer): Json {
  const signature = Buffer.from(signer.sign(Buffer.from(`pawl activation v1\n${origin}\n${start}\n`)));
  return {
    asOf: start,
    index,
    salt: digest(signature).slice(0, 32),
    signature: signature.toString('base64'),
  };
}

/** In the order in which they must fire. */
export function timersIn(state: State): (Setting & { readonly key: string })[] {
  return entriesOf(state, TIMER)
    .map(({ key, value }) => ({ ...(value as unknown as Setting), key: key.slice(TIMER.length) }))
    .sort((a, b) => a.at - b.at || a.setting - b.setting);
}

/** Some writes, and what their timers change in the queue. */
export function withQueue(before: State, writes: State): State {
  const queueKey = (key: string, value: Json | undefined): string[] => {
    const { at, setting } = (value ?? {}) as Partial<Setting>;
    const digits = [at, setting].map((count) => String(count).padStart(16, '0'));
    return value && key.startsWith(TIMER)
      ? [`${RESERVED}due/${digits.join('/')}/${key.slice(TIMER.length)}`]
      : [];
  };
  const moves = Object.entries(writes).flatMap(([key, value]): [string, Json][] => [
    ...queueKey(key, before[key]).map((from): [string, Json] => [from, null]),
    ...queueKey(key, value).map((to): [string, Json] => [to, true]),
  ]);
  return { ...writes, ...Object.fromEntries(moves) };
}

export function matches({ address, topic, fromBlock }: Filter, log: Place & ConsumedLog): boolean {
  const [origin, first] = 'topic' in log ? [null, log.topic] : [log.origin, log.topics[0]];
  return log.block >= fromBlock && (address ?? origin) === origin && (topic ?? first) === first;
}

const rank = ({ block, logIndex }: Place): number => 1000 * block + logIndex;
const nameOf = ({ address, topic, fromBlock }: Filter): string => [address, topic, fromBlock].join();
const cursorsIn = (state: State, chain: string): Cursor[] =>
  (state[INBOX + chain] ?? []) as unknown as Cursor[];

export function afterSubscribing(state: State, chain: string, filters: readonly Filter[]): Json {
  const fresh = filters.map((filter) => ({ ...filter, next: { block: filter.fromBlock, logIndex: 0 } }));
  const all = [...cursorsIn(state, chain), ...fresh];
  return all
    .filter((cursor, at) => all.findIndex((each) => nameOf(each) === nameOf(cursor)) === at)
    .map((cursor) => ({ ...cursor, active: filters.map(nameOf).includes(nameOf(cursor)) }));
}

/** The cursors after this log's delivery. Null unless it is the very next that is due. */
export function afterDelivering(state: State, ref: LogRef, logs: readonly InboxLog[]): Json {
  const cursors = cursorsIn(state, ref.chain);
  const next = logs.find((log) => {
    const own = cursors.filter((cursor) => matches(cursor, log));
    return own.some(({ active }) => active) && own.every((cursor) => rank(cursor.next) <= rank(log));
  });
  if (!next || rank(next) !== rank(ref)) return null;
  const past = { block: ref.block, logIndex: ref.logIndex + 1 };
  return cursors.map((cursor) => ({
    ...cursor,
    next: cursor.active && rank(cursor.next) < rank(past) ? past : cursor.next,
  }));
}
