import { ACTIVATION_KEY, dueSpan, parseQueueKey, placeOf, QUEUE_PREFIX, TIMER_PREFIX } from '@pawl/actors';
import type { Activation, AppStorage, DueLogSearch, DueLogVerdict } from '@pawl/actors';
import { compareKeys, isEmpty, keyAfter, lowerKey } from '../state/key-order';
import { Reads, type Caller } from '../state/reads';

const QUEUE_PAGE_KEYS = 512;

/** What is known only for the run in hand. Storage holds all earlier runs. */
class RunState {
  readonly writes = new Map<string, string>();
  readonly fetched = new Map<string, string>();
  /** By its record's key, the place in the queue of each timer that the run has set. */
  readonly places = new Map<string, string>();
  /** None of those places is lower. */
  lowestPlace: string | null = null;
  /** The stored queue from its front, and where the next page of it starts. */
  queue: string[] = [];
  queueFrom: string | null = null;
}

/** Pawl's own keys, as execution sees them. Next to nothing of them is kept from one run to the next. */
export class SystemState {
  private readonly reads: Reads;
  private run = new RunState();
  private knownActivation: Activation | null = null;
  /** No timer lies before this key of the queue. A scan from here skips what spent timers have left in RocksDB. */
  private front = QUEUE_PREFIX;

  constructor(private readonly storage: AppStorage) {
    this.reads = new Reads(storage);
  }

  beginRun(): void {
    this.run = new RunState();
  }

  apply(key: string, json: string): void {
    const { run } = this;
    run.writes.set(key, json);
    if (!key.startsWith(TIMER_PREFIX)) return;
    const place = placeOf(key, json);
    if (place === null) return void run.places.delete(key);
    run.places.set(key, place);
    run.lowestPlace = lowerKey(run.lowestPlace ?? place, place);
    this.front = lowerKey(this.front, place);
  }

  async activation(caller: Caller): Promise<Activation | null> {
    return (this.knownActivation ??= await this.get<Activation>(caller, ACTIVATION_KEY));
  }

  /** `alongside` names keys that are likely to be wanted next. */
  async get<T>(caller: Caller, key: string, alongside: () => string[] = () => []): Promise<T | null> {
    const { writes, fetched } = this.run;
    if (!writes.has(key) && !fetched.has(key)) {
      const keys = [key, ...alongside()];
      const values = await this.reads.inTurn(caller, () => this.storage.getMany(keys));
      fetched.clear();
      keys.forEach((each, at) => fetched.set(each, values[at] as string));
    }
    return JSON.parse(writes.get(key) ?? (fetched.get(key) as string)) as T | null;
  }

  /** Whether this is the first key of the queue. Only timers that are due at `time` are looked at. */
  async isFirstInQueue(caller: Caller, place: string, time: number): Promise<boolean> {
    const stored = await this.firstStored(caller, time);
    const first = [stored, this.firstSetUpTo(place)]
      .filter((each) => each !== undefined)
      .sort(compareKeys)[0];
    if (first === place) this.front = place;
    return first === place;
  }

  /** The records of the first timers in the stored queue, as far as that has been read. */
  nextRecords(count: number): string[] {
    return this.run.queue.slice(0, count).map(recordOf);
  }

  searchDueLog(caller: Caller, search: DueLogSearch): Promise<DueLogVerdict> {
    return this.reads.inTurn(caller, () => this.storage.searchDueLog(search));
  }

  private async firstStored(caller: Caller, time: number): Promise<string | undefined> {
    const { run } = this;
    for (;;) {
      // A timer that this run has written is no longer where storage has it.
      while (run.queue[0] !== undefined && run.writes.has(recordOf(run.queue[0]))) run.queue.shift();
      const span = dueSpan(run.queueFrom ?? this.front, time);
      if (run.queue.length > 0 || isEmpty(span)) return run.queue[0];
      const scan = { ...span, limit: QUEUE_PAGE_KEYS, reverse: false };
      const { entries, more } = await this.reads.inTurn(caller, () => this.storage.scan(scan));
      run.queue = entries.map(([key]) => key);
      run.queueFrom = more ? keyAfter(run.queue.at(-1) as string) : span.end;
    }
  }

  /** The first timer that this run has set, unless it surely comes after `place`. */
  private firstSetUpTo(place: string): string | undefined {
    const { run } = this;
    if (run.lowestPlace === null || compareKeys(run.lowestPlace, place) > 0) return undefined;
    run.lowestPlace = null;
    for (const each of run.places.values()) run.lowestPlace = lowerKey(run.lowestPlace ?? each, each);
    return run.lowestPlace ?? undefined;
  }
}

const recordOf = (queueKey: string): string => TIMER_PREFIX + parseQueueKey(queueKey).key;
