import type { RunStop, StateWrite } from '@pawl/actors';
import type { Receipt } from '@pawl/protocol';
import type { ChainContext, CheckContext, ListOptions } from '../define-app';
import type { AppState } from '../state/app-state';
import type { Caller } from '../state/reads';
import { checkKey, checkRange } from './arguments';
import { reasonOf } from './reason';

export interface Revert {
  readonly kind: 'reverted';
  readonly code: NonNullable<Receipt['code']>;
  readonly reason: string;
}

/** How Pawl itself may end a call. */
export type Ruling = Revert | Exclude<RunStop, { kind: 'done' }>;

export interface Returned<T> {
  readonly kind: 'returned';
  readonly value: T;
}

const NO_WRITES: ReadonlyMap<string, string> = new Map();

/** One call into the app that may read state, with a `ctx` that lasts as long as the call does. */
export class ReadingCall implements Caller {
  ended = false;
  /** Set when Pawl stops the call, so that a `catch` in the app changes nothing. */
  ruling: Ruling | null = null;

  constructor(
    protected readonly chain: ChainContext<unknown>,
    protected readonly state: AppState,
    /** What the call has written so far. */
    private readonly own: ReadonlyMap<string, string> = NO_WRITES,
  ) {}

  async read<T>(hook: (ctx: CheckContext<unknown>) => Promise<T>): Promise<Returned<T> | Ruling> {
    try {
      const value = await hook({
        ...this.chain,
        get: (key) => this.get(key),
        list: (prefix, options) => this.list(prefix, options),
      });
      return this.ruling ?? { kind: 'returned', value };
    } catch (thrown) {
      return this.ruling ?? { kind: 'reverted', code: 'app', reason: reasonOf(thrown) };
    } finally {
      this.ended = true;
    }
  }

  stall(fault: unknown): Error {
    const detail = reasonOf(fault);
    return this.stop({ kind: 'stalled', detail }, detail);
  }

  protected async get<T>(key: string): Promise<T | null> {
    this.assertLive();
    if (this.state.hides(checkKey(key))) return null;
    const json = this.own.get(key) ?? this.state.peek(key) ?? (await this.state.fetch(this, key));
    return JSON.parse(json) as T | null;
  }

  protected async list<T>(prefix: string, options: ListOptions = {}): Promise<{ key: string; value: T }[]> {
    this.assertLive();
    const entries = await this.state.list(this, checkRange(prefix, options), this.own);
    return entries.map(([key, json]: StateWrite) => ({ key, value: JSON.parse(json) as T }));
  }

  protected assertLive(): void {
    if (this.ended) throw new Error('This ctx was used after its transaction ended. Is an await missing?');
    if (this.ruling) throw new Error('Pawl has stopped this transaction');
  }

  /** Gives the error to throw at the app. */
  protected stop(ruling: Ruling, message: string): Error {
    this.ruling ??= ruling;
    return new Error(message);
  }
}
