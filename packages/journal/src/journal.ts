import { Archive } from './archive/archive';
import type { Files } from './archive/files';
import type { ObjectStore } from './archive/object-store';
import { Objects } from './archive/objects';
import { segmentName, type OffsetRange, type Segment } from './archive/segment';
import { CommitError, DamageError, NewerDataError, rootMessage, SegmentError } from './errors';
import type { HighWater } from './high-water';
import { eventKey } from './keys';
import { payloadBytes, type JournalRecord } from './record';
import { soon } from './soon';
import type { Store, StoreSnapshot, Write } from './store';
import { lastOffsetOf, putStream, readStreams, type Streams, type StreamTotals } from './streams';
import type { Cut } from './unfinished';
import { View } from './view';
import { watchDamage } from './watch-damage';

/** What a journal is kept on: a data directory, or a simulation of one. */
export interface Storage {
  readonly store: Store;
  /** Where segments are kept. */
  readonly files: Files;
  /** Where segments are uploaded to, and read from once their files are gone. */
  readonly objectStore?: ObjectStore | null;
  /** Null where the storage is read-only. */
  readonly highWater: HighWater | null;
  /** What a crash had left unfinished, and opening it has cut off. */
  readonly cuts?: readonly Cut[];
  close(): Promise<void>;
}

/** Records and other writes that become durable together or not at all. */
export interface Append {
  readonly records: readonly JournalRecord[];
  readonly writes: readonly Write[];
  /** It holds a signature, so the high-water mark must be on disk before anyone can read it. */
  readonly signed?: boolean;
}

export interface CommitReport {
  readonly records: readonly JournalRecord[];
  readonly bytes: number;
}

export interface JournalOptions {
  /** Wraps each commit: to time it, or to store it elsewhere first. A rejection stops the journal. */
  readonly aroundCommit?: (report: CommitReport, commit: () => Promise<void>) => Promise<void>;
  /** Gives the error that a read is to fail with, when a segment is missing or damaged. */
  readonly explainSegment?: (error: SegmentError) => Error;
}

/** RocksDB copies a commit twice and its threads keep that memory, so a larger one gains nothing and costs much. */
const FULL_GROUP_BYTES = 4 * 1024 * 1024;

/** What was appended while earlier commits were in flight, and will be one commit. */
class Group {
  readonly records: JournalRecord[] = [];
  readonly writes: Write[] = [];
  readonly callbacks: (() => void)[] = [];
  signed = false;
  bytes = 0;
  /** The high watermark after its last append. */
  high = 0;
}

interface SharedView {
  readonly view: View;
  readonly snapshot: StoreSnapshot;
  holders: number;
}

/** An append-only log with one writer, group commit, and reads that show only what is durable. */
export class Journal {
  /** Null without an object store. */
  readonly objects: Objects | null;
  private readonly archive: Archive;
  private durable: SharedView;
  private lastHandedOut: number;
  /** All that is not yet durable. The first is in flight, or about to be. */
  private readonly groups: Group[] = [];
  /** The last of them, while it still takes appends. */
  private open: Group | null = null;
  private draining: Promise<void> | null = null;
  private failure: Error | null = null;
  private closed = false;
  private readonly chores = new Set<Promise<unknown>>();
  private readonly failureListeners = new Set<(error: Error) => void>();

  private constructor(
    private readonly storage: Storage,
    private readonly options: JournalOptions,
    snapshot: StoreSnapshot,
    streams: Streams,
  ) {
    this.objects = storage.objectStore ? new Objects(storage.objectStore) : null;
    this.archive = new Archive(storage.files, this.objects, (stream, range) =>
      this.read((view) => view.uploadOf(stream, range)),
    );
    this.lastHandedOut = lastOffsetOf(streams);
    this.durable = this.viewOf(snapshot, this.lastHandedOut, streams);
  }

  static async open(storage: Storage, options: JournalOptions = {}): Promise<Journal> {
    const snapshot = storage.store.snapshot();
    const journal = new Journal(storage, options, snapshot, await readStreams(snapshot));
    // Recovery may have found a commit, with a signature, that the high-water mark never heard of.
    storage.highWater?.write(journal.low);
    await storage.highWater?.sync();
    return journal;
  }

  get writable(): boolean {
    return this.storage.highWater !== null;
  }

  /** The high watermark: the last offset handed out. */
  get high(): number {
    return this.lastHandedOut;
  }

  /** The low watermark: the last offset that is durable. */
  get low(): number {
    return this.durable.view.offset;
  }

  /** Durable totals of every stream. */
  get streams(): Streams {
    return this.durable.view.streams;
  }

  /** Takes records numbered on from `high`. All that is appended in one synchronous stretch shares a commit. */
  append({ records, writes, signed = false }: Append): void {
    if (this.failure) throw this.failure;
    if (this.closed || !this.storage.highWater) throw new Error('The journal is not open for writing');
    if (records.some(({ offset }, i) => offset !== this.high + 1 + i)) {
      throw new Error(`Records must be numbered on from offset ${this.high}`);
    }
    this.draining ??= Promise.resolve().then(() => this.drain());
    if (!this.open) this.groups.push((this.open = new Group()));
    const group = this.open;
    for (const record of records) {
      group.records.push(record);
      group.bytes += payloadBytes(record);
    }
    for (const write of writes) {
      group.writes.push(write);
      group.bytes += write.kind === 'put' ? write.value.length : 0;
    }
    group.signed ||= signed;
    group.high = this.lastHandedOut += records.length;
    if (group.bytes >= FULL_GROUP_BYTES) soon(() => this.stopFilling(group));
  }

  /**
   * Calls back, never synchronously, once `offset` is durable, and never if its commit fails. Callbacks for
   * rising offsets run in the order given. One that throws fails the journal.
   */
  onDurable(offset: number, callback: () => void): void {
    if (offset <= this.low) return soon(() => this.callBack(callback));
    this.groups.find(({ high }) => offset <= high)?.callbacks.push(callback);
  }

  /** Resolves once all that was appended so far is durable. */
  settled(): Promise<void> {
    const group = this.groups.at(-1);
    if (this.failure) return Promise.reject(this.failure);
    if (!group) return Promise.resolve();
    return new Promise((resolve, reject) => {
      const stopListening = this.onFailure(reject);
      group.callbacks.push(stopListening, resolve);
    });
  }

  /** Lends the durable view, as it is at the call, until `use` settles. Data that cannot be read stops the journal. */
  async read<T>(use: (view: View) => Promise<T>): Promise<T> {
    if (this.closed) throw new Error('The journal is closed');
    const { durable } = this;
    durable.holders++;
    try {
      return await use(durable.view);
    } catch (error) {
      if (error instanceof DamageError || error instanceof NewerDataError) this.fail(error);
      throw (error instanceof SegmentError && this.options.explainSegment?.(error)) || error;
    } finally {
      release(durable);
    }
  }

  /**
   * Copies a stream's records to a segment file, and resolves once that is durable. Only then may its
   * `archiveWrites` be appended. A replica passes the leader's segment, and gets the same records or an error.
   */
  async writeSegment(stream: string, range: OffsetRange | Segment): Promise<Segment> {
    if (range.last > this.low) await this.settled();
    const records = (view: View): AsyncIterable<JournalRecord> => this.recordsIn(view, stream, range);
    return this.chore((view) => view.archive.write(stream, range, records(view)));
  }

  /** Removes a segment's file from the disk. It refuses unless its upload is durable. */
  removeSegment(stream: string, range: OffsetRange): Promise<void> {
    const name = segmentName(stream, range);
    return this.chore(async (view) => {
      if (!(await view.uploadOf(stream, range))) throw new Error(`${name} has not been uploaded`);
      await this.storage.files.remove(name);
    });
  }

  /** Gives the disk back the room of a stream's archived records, up to offset `last`. */
  async reclaim(stream: string, last: number): Promise<void> {
    await this.settled();
    const range = { start: eventKey(stream, 0), end: eventKey(stream, last + 1) };
    await this.chore(() => this.storage.store.compact(range));
  }

  /** Returns the function that stops listening. One that comes too late still hears, though never synchronously. */
  onFailure(listener: (error: Error) => void): () => void {
    const { failure, failureListeners } = this;
    if (failure) queueMicrotask(() => failureListeners.has(listener) && listener(failure));
    failureListeners.add(listener);
    return () => void failureListeners.delete(listener);
  }

  /** Stops the journal for good: nothing more becomes durable. */
  fail(error: Error): void {
    if (this.failure) return;
    this.failure = error;
    for (const listener of this.failureListeners) listener(error);
  }

  /** Commits what is waiting, then closes the storage. */
  async close(): Promise<void> {
    if (this.closed) return;
    this.closed = true;
    this.objects?.close();
    await this.draining;
    await Promise.allSettled(this.chores);
    release(this.durable);
    await this.storage.close();
  }

  /** A read that changes files, so `close` must not give up the directory before it ends. */
  private chore<T>(work: (view: View) => Promise<T>): Promise<T> {
    const running = this.read(work);
    this.chores.add(running);
    return running.finally(() => this.chores.delete(running));
  }

  private async *recordsIn(
    view: View,
    stream: string,
    range: OffsetRange,
  ): AsyncGenerator<JournalRecord, void> {
    for await (const record of view.scanStream(stream, range.first - 1)) {
      if (this.closed) throw new Error('The journal is closed');
      if (record.offset > range.last) return;
      yield record;
    }
  }

  private stopFilling(group: Group): void {
    if (this.open === group) this.open = null;
  }

  private async drain(): Promise<void> {
    for (let group; (group = this.groups[0]) && !this.failure;) {
      this.stopFilling(group);
      await this.commit(group).catch((error: Error) => this.fail(error));
    }
    this.draining = null;
  }

  /** Whoever listens has now missed part of a commit, so going on would leave it wrong in silence. */
  private callBack(callback: () => void): void {
    try {
      callback();
    } catch (cause) {
      const message = `A step that follows a commit failed: ${rootMessage(cause)}. What was committed is safe. Start again.`;
      this.fail(new Error(message, { cause }));
    }
  }

  private async commit(group: Group): Promise<void> {
    const { records } = group;
    const writes: Write[] = [];
    const streams = new Map(this.streams);
    const grown = new Map<string, StreamTotals>();
    let bytes = 0;
    for (const { stream, offset, payload } of records) {
      const totals = { lastOffset: offset, bytes: (streams.get(stream)?.bytes ?? 0) + payload.length };
      streams.set(stream, totals);
      grown.set(stream, totals);
      writes.push({ kind: 'put', key: eventKey(stream, offset), value: payload });
      bytes += payload.length;
    }
    for (const [stream, totals] of grown) writes.push(putStream(stream, totals));

    // Records go first, since a write of the same commit may archive them.
    const store = (): Promise<void> => this.store(writes.concat(group.writes), group);
    await (this.options.aroundCommit?.({ records, bytes }, store) ?? store());
    if (this.failure) return;

    // No write is in flight at this instant, so the snapshot holds exactly what is durable.
    release(this.durable);
    this.durable = this.viewOf(this.storage.store.snapshot(), group.high, streams);
    this.groups.shift();
    for (const callback of group.callbacks) this.callBack(callback);
  }

  private async store(writes: readonly Write[], { high, signed }: Group): Promise<void> {
    const { store, highWater } = this.storage;
    try {
      await store.commit(writes, { isCallerBusy: () => this.groups.length > 1 });
      highWater?.write(high);
      if (signed) await highWater?.sync();
    } catch (error) {
      throw error instanceof DamageError ? error : new CommitError(error);
    }
  }

  private viewOf(snapshot: StoreSnapshot, offset: number, streams: Streams): SharedView {
    // What only reads has nothing to stop, and may be a tool that reads on to list all the damage.
    const reader = this.writable ? watchDamage(snapshot, (error) => this.fail(error)) : snapshot;
    return { view: new View(reader, offset, streams, this.archive), snapshot, holders: 1 };
  }
}

function release(durable: SharedView): void {
  if (--durable.holders === 0) durable.snapshot.release();
}
