import {
  StoreError,
  type Condition,
  type Entry,
  type KeyRange,
  type Operation,
  type Outcome,
  type Transaction,
} from '@pawl/cluster';
import type { Task } from '../scheduler';
import type { World } from '../world';

const NO_LEASE = '0';

/** What stands in for etcd. It never loses data, and each call takes effect at one instant. */
export class Store {
  readonly watchers = new Set<(key: Buffer) => void>();
  /** Requests that arrive at the worst time: just as a leader's key goes. */
  readonly heldUp: (() => void)[] = [];
  /** The URL of each term's leader. */
  readonly leaders: string[] = [];
  /** By key in Latin-1, which sorts as the bytes do. */
  private readonly entries = new Map<string, Entry>();
  private readonly leases = new Map<string, { readonly ms: number; expiry: Task }>();
  private granted = 0;

  constructor(private readonly world: World) {}

  txn({ compare = [], success, failure = [] }: Transaction): Outcome {
    const succeeded = compare.every((condition) => this.holds(condition));
    const operations = succeeded ? success : failure;
    if (operations.some((each) => 'put' in each && each.lease && !this.leases.has(each.lease)))
      throw new StoreError('requested lease not found');
    return { succeeded, found: operations.map((operation) => this.apply(operation)) };
  }

  grant(ms: number): string {
    const lease = String(++this.granted);
    this.leases.set(lease, { ms, expiry: this.expiry(lease, ms) });
    return lease;
  }

  renew(lease: string): boolean {
    const live = this.leases.get(lease);
    if (!live) return false;
    live.expiry.run = null;
    live.expiry = this.expiry(lease, live.ms);
    return true;
  }

  revoke(lease: string): void {
    this.leases.delete(lease);
    for (const entry of this.entries.values()) if (entry.lease === lease) this.set(entry.key, null);
  }

  /** The lease of the first key that ends like this. */
  leaseOf(suffix: string): string | undefined {
    return [...this.entries].find(([key]) => key.endsWith(suffix))?.[1].lease;
  }

  read<T>(key: Buffer): T | undefined {
    const entry = this.entries.get(key.toString('latin1'));
    return entry && (JSON.parse(entry.value.toString()) as T);
  }

  private expiry(lease: string, ms: number): Task {
    return this.world.scheduler.after(ms, () => this.revoke(lease));
  }

  private holds(condition: Condition): boolean {
    const entry = this.entries.get(condition.key.toString('latin1'));
    if ('absent' in condition) return !entry;
    return 'value' in condition
      ? entry?.value.equals(condition.value) === true
      : entry?.lease === condition.lease;
  }

  private apply(operation: Operation): Entry[] {
    if ('get' in operation) return this.range(operation.get).slice(0, operation.limit);
    if ('put' in operation)
      this.set(operation.put, {
        key: operation.put,
        value: operation.value,
        lease: operation.lease ?? NO_LEASE,
      });
    else if ('delete' in operation) for (const { key } of this.range(operation.delete)) this.set(key, null);
    else this.txn(operation);
    return [];
  }

  private range({ start, end }: KeyRange): Entry[] {
    const [first, last] = [start.toString('latin1'), end.toString('latin1')];
    const keys = [...this.entries.keys()].filter((key) => key >= first && key < last);
    return keys.sort().map((key) => this.entries.get(key) as Entry);
  }

  private set(key: Buffer, entry: Entry | null): void {
    if (entry) this.entries.set(key.toString('latin1'), entry);
    else this.entries.delete(key.toString('latin1'));
    for (const watcher of this.watchers) watcher(key);
    if (!key.toString().endsWith('/leader')) return;
    const leader = this.read<{ url: string }>(key);
    if (leader) this.leaders.push(leader.url);
    else for (const arrive of this.heldUp.splice(0)) this.world.scheduler.after(0, arrive);
  }
}
