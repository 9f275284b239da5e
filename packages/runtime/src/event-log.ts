import { payloadBytes, type Journal, type JournalRecord, type View, type Write } from '@pawl/journal';
import type { Clock } from './clock';
import { Catalog, encodeEvent, type JournalEvent } from './codec';
import type { Fact, Model } from './model';
import { replay } from './replay';
import { snapshotAtOrBelow, SnapshotSchedule } from './snapshots';
import type { States } from './states';

/** Hears of events, in order, as they become durable. If it throws, the journal fails. */
export type EventListener = (entry: JournalEvent, payloadBytes: number) => void;

/** A journal of actors' events, with the states and projections that follow from them kept in step. */
export class EventLog {
  /** The states at the high watermark. Only an actor's own state may be taken from here. */
  latest: States;
  /** The offset of the newest durable snapshot: a restart reads no event at or below it. */
  snapshotOffset: number;
  private readonly listeners = new Set<EventListener>();
  private readonly undurable: States[] = [];
  private lastDurable: States;

  private constructor(
    readonly journal: Journal,
    readonly catalog: Catalog,
    private readonly clock: Clock,
    private readonly schedule: SnapshotSchedule,
    { snapshot, states }: { snapshot: States; states: States },
  ) {
    this.latest = this.lastDurable = states;
    this.snapshotOffset = snapshot.offset;
  }

  /** Recovers every actor's state from the last snapshot and the events after it. */
  static open(journal: Journal, models: readonly Model[], clock: Clock): Promise<EventLog> {
    return journal.read(async (view) => {
      const catalog = new Catalog(models);
      const schedule = new SnapshotSchedule();
      const snapshot = await snapshotAtOrBelow(view, catalog, view.offset);
      let states = snapshot;
      for await (const { record, after } of replay(view, catalog, snapshot)) {
        schedule.count(record.payload.length);
        states = after;
      }
      return new EventLog(journal, catalog, clock, schedule, { snapshot, states });
    });
  }

  /** The states at the low watermark: what anyone may see. */
  get durable(): States {
    this.followWatermark();
    return this.lastDurable;
  }

  /** Lends the durable view together with the states at the same offset. */
  read<T>(use: (view: View, states: States) => Promise<T>): Promise<T> {
    return this.journal.read((view) => use(view, this.durable));
  }

  /** Listens until the signal aborts, or the returned function is called. */
  subscribe(listener: EventListener, signal?: AbortSignal): () => void {
    const stop = (): void => void this.listeners.delete(listener);
    this.listeners.add(listener);
    signal?.addEventListener('abort', stop);
    return stop;
  }

  /** Appends one decision of an actor, whole or not at all, and returns its last offset. */
  record(model: Model, ownStream: string | null, events: readonly Fact[]): number {
    const time = this.clock.now();
    const entries = events.map((event, i): JournalEvent => {
      const stream = model.streamOf?.(event) ?? ownStream;
      if (stream === null) throw new Error(`${model.kind} has no stream for ${event.type}`);
      const continues = i < events.length - 1;
      return { offset: this.journal.high + 1 + i, stream, actor: model.kind, time, continues, event };
    });
    this.append(entries, entries.map(encodeEvent));
    return this.journal.high;
  }

  /** Appends records that were decided elsewhere, as a replica does. */
  import(records: readonly JournalRecord[]): void {
    this.append(
      records.map((record) => this.catalog.decode(record)),
      records,
    );
  }

  /** Stores every actor's state now, and resolves once that is durable. */
  async snapshot(): Promise<void> {
    if (this.latest.offset > this.snapshotOffset) this.appendSnapshot();
    await this.journal.settled();
  }

  private append(entries: readonly JournalEvent[], records: readonly JournalRecord[]): void {
    let states = this.latest;
    const writes: Write[] = [];
    for (const entry of entries) {
      const before = states;
      states = before.apply(entry);
      for (const write of states.project(entry, before)) writes.push(write);
    }
    const signed = entries.some(({ actor, event }) => this.catalog.model(actor).isSigned?.(event));
    const sizes = records.map(payloadBytes);
    this.journal.append({ records, writes, signed });
    this.undurable.push((this.latest = states));
    this.journal.onDurable(states.offset, () => this.publish(entries, sizes));

    for (const size of sizes) this.schedule.count(size);
    if (this.schedule.due) this.appendSnapshot();
  }

  private appendSnapshot(): void {
    const { offset } = this.latest;
    this.journal.append({ records: [], writes: [this.schedule.take(this.latest)] });
    this.journal.settled().then(
      () => (this.snapshotOffset = offset),
      () => undefined, // The journal's failure listeners hear of it.
    );
  }

  private followWatermark(): void {
    while ((this.undurable[0]?.offset ?? Infinity) <= this.journal.low) {
      this.lastDurable = this.undurable.shift() ?? this.lastDurable;
    }
  }

  private publish(entries: readonly JournalEvent[], sizes: readonly number[]): void {
    this.followWatermark();
    entries.forEach((entry, i) => {
      for (const listener of this.listeners) listener(entry, sizes[i] as number);
    });
  }
}
