import { frameCount, MAX_REQUEST_TXS, type Placement } from '@pawl/protocol';
import type { Screened } from '../sequencer/place';
import type { Ticket } from './order';

/** A window closes early at this size, and no more windows join a release that has it. */
const FULL = { txs: MAX_REQUEST_TXS, bytes: 3 * 1024 * 1024 };

/** A request that the app has checked. */
export interface CheckedRequest extends Screened {
  /** By position. A transaction without one has no nonce, and the priority 0. */
  readonly tickets: ReadonlyMap<number, Ticket>;
  readonly checkedAt: number;
}

export interface Arrival {
  readonly request: CheckedRequest;
  readonly reply: (outcome: Placement | Error) => void;
}

export interface Window {
  readonly number: number;
  readonly arrivals: Arrival[];
  closesAt: number;
  txs: number;
  bytes: number;
}

/** Groups requests by when they arrive. */
export class Windows {
  private readonly waiting: Window[] = [];
  private count = 0;

  constructor(private readonly windowMs: number) {}

  get nextCloseAt(): number {
    return this.waiting[0]?.closesAt ?? Infinity;
  }

  get txs(): number {
    return this.waiting.reduce((sum, { txs }) => sum + txs, 0);
  }

  add(arrival: Arrival, now: number): void {
    let window = this.waiting.at(-1);
    if (!window || now >= window.closesAt) {
      window = { number: this.count++, arrivals: [], closesAt: now + this.windowMs, txs: 0, bytes: 0 };
      this.waiting.push(window);
    }
    const { frames } = arrival.request;
    window.arrivals.push(arrival);
    window.txs += frameCount(frames);
    window.bytes += frames.bytes.length;
    if (isFull(window)) window.closesAt = now;
  }

  takeClosed(now: number): Window[] {
    const taken = { txs: 0, bytes: 0 };
    const open = this.waiting.findIndex(({ closesAt, txs, bytes }) => {
      if (closesAt > now || isFull(taken)) return true;
      taken.txs += txs;
      taken.bytes += bytes;
      return false;
    });
    return this.waiting.splice(0, open < 0 ? Infinity : open);
  }
}

const isFull = ({ txs, bytes }: typeof FULL): boolean => txs >= FULL.txs || bytes >= FULL.bytes;
