import { StoreError, WHOLE_LEASE, type CallOptions, type Outcome, type SharedStore } from '@pawl/cluster';
import type { Life } from '../life';
import type { Store } from './store';

export const LEASE_MS = 2000;
const HOP_MS = 3;

/** One process's way to the store and its peers. */
export class Link {
  constructor(
    private readonly life: Life,
    private readonly isCutOff: () => boolean,
  ) {}

  /** A request may be lost, or arrive long after its sender gave up or died. So may its answer be lost. */
  call<T>(what: string, serve: () => T | Promise<T>, { signal, patience = 1 }: CallOptions = {}): Promise<T> {
    const { life } = this;
    const { world, clock } = life;
    return new Promise((resolve, reject) => {
      signal?.throwIfAborted();
      const abort = (): void => finish(() => reject(signal?.reason as Error));
      const giveUp = (): void => finish(() => reject(new StoreError(`${what}: no answer in time`)));
      const timer = clock.setTimeout(giveUp, (LEASE_MS / WHOLE_LEASE) * patience);
      signal?.addEventListener('abort', abort);
      function finish(settle: () => void): void {
        clock.clearTimeout(timer);
        signal?.removeEventListener('abort', abort);
        settle();
      }
      const answer = (settle: () => void): void => {
        if (!this.isCutOff() && !world.strikes('answer lost', what))
          life.after(world.random.fraction() * HOP_MS, () => finish(settle));
        else if (what === 'commit') world.reach('write stored, and its answer lost');
      };

      if (this.isCutOff() || world.strikes('request lost', what)) return;
      const delayMs = world.random.fraction() * (world.strikes('request late', what) ? 2 * LEASE_MS : HOP_MS);
      world.scheduler.after(delayMs, () => {
        new Promise<T>((served) => served(serve())).then(
          (value) => answer(() => resolve(value)),
          (error: Error) => answer(() => reject(error)),
        );
      });
    });
  }

  connect(store: Store): SharedStore {
    const { life } = this;
    const { world } = life;
    let watcher: (key: Buffer) => void = () => undefined;
    const unwatch = (): void => void store.watchers.delete(watcher);
    return {
      txn: (transaction, options) => {
        const written = transaction.success
          .flatMap((each) => ('put' in each ? each.put.toString() : []))
          .join();
        const isCommit = written.includes('/tail/');
        const serve = (): Outcome => {
          const outcome = store.txn(transaction);
          if (isCommit && !outcome.succeeded) world.reach('write fenced off');
          if (isCommit && !written.endsWith('/head')) world.reach('commit in several parts');
          if (written.endsWith('/floor') && outcome.succeeded) world.reach('tail trimmed');
          return outcome;
        };
        if (written.endsWith('/leader') && world.strikes('campaign held up for a term'))
          return this.call(
            'campaign',
            () => new Promise<void>((arrive) => store.heldUp.push(arrive)).then(serve),
            options,
          );
        return this.call(isCommit ? 'commit' : 'transaction', serve, options);
      },
      grant: (seconds, options) => this.call('grant', () => store.grant(seconds * 1000), options),
      renew: (lease, options) => this.call('renewal', () => store.renew(lease), options),
      revoke: (lease, options) => this.call('revocation', () => store.revoke(lease), options),
      compact: (options) => this.call('compaction', () => undefined, options),
      watch: ({ start, end }, onChange) => {
        unwatch();
        watcher = (key) => {
          if (key.compare(start) >= 0 && key.compare(end) < 0 && !this.isCutOff())
            life.after(HOP_MS, onChange);
        };
        store.watchers.add(watcher);
      },
      unwatch,
      close: unwatch,
    };
  }
}
