import { PawlError } from '@pawl/protocol';

/** A part of a budget, held until it is released. */
export interface Reservation {
  /** Takes more, or throws `overloaded`. */
  grow(amount: number): void;
  /** Counts what is in memory already, and so cannot be refused. */
  charge(amount: number): void;
  release(): void;
}

/**
 * A limit that chains share. Where there are several, one that already holds some may grow only while it leaves as
 * much free as it holds. So one busy chain gets half, two get a third each, and a quiet one finds room.
 */
export class Budget {
  used = 0;
  private readonly byChain = new Map<string, number>();

  constructor(
    public limit: number,
    /** What is counted, as in "64 open streams". */
    private readonly unit: string,
    private isShared: boolean,
  ) {}

  /** Takes the other's limit. What is held stays, even beyond it. */
  limitAs(other: Budget): void {
    this.limit = other.limit;
    this.isShared = other.isShared;
  }

  /** Throws `overloaded` if there is no room. */
  take(chain: string, amount: number): Reservation {
    const hold = this.open(chain);
    hold.grow(amount);
    return hold;
  }

  open(chain: string): Reservation {
    let held = 0;
    const charge = (amount: number): void => {
      held += amount;
      this.used += amount;
      const total = (this.byChain.get(chain) ?? 0) + amount;
      if (total === 0) this.byChain.delete(chain);
      else this.byChain.set(chain, total);
    };
    return {
      grow: (amount) => {
        this.requireRoom(chain, held, amount);
        charge(amount);
      },
      charge,
      release: () => charge(-held),
    };
  }

  private requireRoom(chain: string, held: number, amount: number): void {
    if (this.used === held) return; // Alone, a request above the limit gets in: no retry would ever help it.
    const free = this.limit - this.used - amount;
    if (free < 0) throw new PawlError('overloaded', `the node is at its limit of ${this.limit} ${this.unit}`);
    const ofChain = this.byChain.get(chain) ?? 0;
    if (this.isShared && ofChain > held && ofChain + amount > free)
      throw new PawlError('overloaded', `this chain has its share of the node's ${this.limit} ${this.unit}`);
  }
}
