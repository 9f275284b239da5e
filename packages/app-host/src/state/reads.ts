import type { AppStorage, SpanScan, StoredPage } from '@pawl/actors';
import { scanAroundReserved } from './hidden-keys';

export const MAX_READS_IN_FLIGHT = 4;
/** Keys are asked for together. A batch doubles in size while its answers are small. */
const BATCH = { firstKeys: 16, maxKeys: 256, characters: 1024 * 1024 };

/** A call into the app. Once it has ended, its reads that have not begun never will. */
export interface Caller {
  readonly ended: boolean;
  /** Hears that storage could not be read, which is never the app's fault. Gives the error to throw at the app. */
  stall(fault: unknown): Error;
}

interface Asker {
  readonly caller: Caller;
  readonly key: string;
  resolve(json: string): void;
  reject(fault: unknown): void;
}

/**
 * Limits what one process asks of storage, over all its calls into the app. A read that is dropped never settles:
 * a rejection could reach a later transaction, through a promise that the app has kept.
 */
export class Reads {
  private readonly waiting: { readonly caller: Caller; begin(): Promise<void> }[] = [];
  private askers: Asker[] = [];
  private inFlight = 0;
  private batchKeys = BATCH.firstKeys;
  /** Keys and other reads take turns, so that neither starves. */
  private keysAreNext = true;

  constructor(
    readonly storage: AppStorage,
    /** On a chain with system transactions, the app's reads leave out Pawl's own keys. */
    readonly hidesReserved = false,
  ) {}

  scan(scan: SpanScan): Promise<StoredPage> {
    return this.hidesReserved ? scanAroundReserved(this.storage, scan) : this.storage.scan(scan);
  }

  get isIdle(): boolean {
    return this.inFlight === 0;
  }

  get(caller: Caller, key: string): Promise<string> {
    return new Promise((resolve, reject) => {
      // Waiting a moment gathers the keys of a `Promise.all`.
      if (this.askers.push({ caller, key, resolve, reject }) === 1) queueMicrotask(() => this.beginMore());
    });
  }

  inTurn<T>(caller: Caller, read: () => Promise<T>): Promise<T> {
    return new Promise((resolve, reject) => {
      this.waiting.push({
        caller,
        begin: () => read().then(resolve, (fault: unknown) => reject(caller.stall(fault))),
      });
      queueMicrotask(() => this.beginMore());
    });
  }

  private beginMore(): void {
    while (this.inFlight < MAX_READS_IN_FLIGHT && this.askers.length + this.waiting.length > 0) {
      const keysFirst = this.keysAreNext ? this.askers.length > 0 : this.waiting.length === 0;
      this.keysAreNext = !keysFirst;
      const reading = keysFirst ? this.beginBatch() : this.beginOther();
      if (!reading) continue;
      this.inFlight++;
      void reading.then(() => {
        this.inFlight--;
        this.beginMore();
      });
    }
  }

  private beginOther(): Promise<void> | null {
    const next = this.waiting.shift();
    return next && !next.caller.ended ? next.begin() : null;
  }

  private beginBatch(): Promise<void> | null {
    const positions = new Map<string, number>();
    let count = 0;
    for (const { caller, key } of this.askers) {
      if (!caller.ended && !positions.has(key)) {
        if (positions.size === this.batchKeys) break;
        positions.set(key, positions.size);
      }
      count++;
    }
    const batch = this.askers.splice(0, count).filter(({ caller }) => !caller.ended);
    if (batch.length === 0) return null;
    return this.storage.getMany([...positions.keys()]).then(
      (values) => {
        this.resize(values);
        for (const { key, resolve } of batch) resolve(values[positions.get(key) as number] as string);
      },
      (fault: unknown) => batch.forEach(({ caller, reject }) => reject(caller.stall(fault))),
    );
  }

  private resize(values: readonly string[]): void {
    const characters = values.reduce((sum, json) => sum + json.length, 0);
    const fitting = Math.ceil((BATCH.characters * values.length) / characters);
    this.batchKeys = Math.min(fitting, 2 * this.batchKeys, BATCH.maxKeys);
  }
}
