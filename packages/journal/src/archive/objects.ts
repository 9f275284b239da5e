import { setMaxListeners } from 'node:events';
import { LRUCache } from 'lru-cache';
import { rootMessage, SegmentError } from '../errors';
import type { ByteRange, ObjectContent, ObjectStore } from './object-store';
import { segmentName, type OffsetRange } from './segment';
import { hashPieces, isPiece, isSameFile, objectName, PIECE_BYTES, type Upload } from './upload';

const CACHED_BYTES = 64 * 1024 * 1024;
/** A reader that goes on from one piece to the next finds this many more on their way. */
const PIECES_AHEAD = 2;
const REMEMBERED_FAULTS = 16;
/** A name that no upload has. */
const PROBE = 'probe';

/** An object that is not what the journal says, and the piece that showed it. */
interface Fault {
  readonly upload: Upload;
  readonly piece: number;
  readonly problem: string;
}

/** The archive's files in an object store. No byte leaves here unless it matches the journal's hashes. */
export class Objects {
  private readonly pieces = new LRUCache<string, Buffer>({
    maxSize: CACHED_BYTES,
    sizeCalculation: ({ length }) => length,
  });
  private readonly fetching = new Map<string, Promise<Buffer>>();
  private readonly faults = new LRUCache<string, Fault>({ max: REMEMBERED_FAULTS });
  private readonly closing = new AbortController();
  /** Why the last read got no answer. */
  private outage: string | null = null;
  /** Why the last upload failed. A store may well take reads and refuse writes. */
  private refusal: string | null = null;
  private hasSeenSample = false;

  constructor(private readonly store: ObjectStore) {
    setMaxListeners(0, this.closing.signal); // Each request listens.
  }

  get url(): string {
    return this.store.url;
  }

  get isDown(): boolean {
    return this.outage !== null;
  }

  /** What is wrong with the store, as far as is known. */
  get trouble(): string | null {
    const [fault] = this.faults.values();
    return this.outage ?? this.refusal ?? fault?.problem ?? null;
  }

  /** Whether a read has found this object missing or changed. */
  isFaulty(stream: string, range: OffsetRange): boolean {
    return this.faults.has(segmentName(stream, range));
  }

  /** For a file whose loss an operator has accepted. */
  forgive(stream: string, range: OffsetRange): void {
    this.faults.delete(segmentName(stream, range));
  }

  /** Fewer bytes where the file ends first. */
  async read(upload: Upload, at: number, length: number): Promise<Buffer> {
    const end = Math.min(at + length, upload.size);
    const parts: Buffer[] = [];
    for (let number = Math.floor(at / PIECE_BYTES); number * PIECE_BYTES < end; number++) {
      const start = number * PIECE_BYTES;
      const piece = this.piece(upload, number);
      this.readAhead(upload, number);
      parts.push((await piece).subarray(Math.max(0, at - start), end - start));
    }
    return Buffer.concat(parts);
  }

  /** Resolves once the whole object has been read back and found right. It sends the file only if it must. */
  async keep(upload: Upload, file: () => Promise<ObjectContent>, signal: AbortSignal): Promise<void> {
    if (!(await this.holds(upload, signal))) {
      await this.put(upload, await file(), signal);
      if (!(await this.holds(upload, signal))) {
        this.refusal = `${this.url} gives back other bytes than it was sent, for ${objectName(upload)}`;
        throw failure(upload, 'unreachable', this.refusal);
      }
    }
    this.refusal = null;
    this.faults.delete(fileName(upload));
  }

  /** Brings `trouble` up to date. The object of `sample` shows whether this is the store that the journal has used. */
  async probe(sample: Upload | null): Promise<void> {
    const [fault] = this.faults.rvalues();
    // A store bills for what it sends, so a sample that was once found right need only still be there.
    if (!sample) await this.has(PROBE);
    else if (!this.hasSeenSample || !(await this.has(objectName(sample))))
      this.hasSeenSample = await this.examine(sample, Math.ceil(sample.size / PIECE_BYTES) - 1);
    if (fault && !this.isDown) await this.examine(fault.upload, fault.piece);
  }

  /** Fails every read, so that nothing which stops waits for the store. */
  close(): void {
    this.closing.abort(new Error('the node is shutting down'));
    this.store.close();
  }

  /** False also if the store fails, which `trouble` then shows. */
  private async has(name: string): Promise<boolean> {
    return (await this.get(name, { at: 0, length: 1 }, (body) => take(body, 1)).catch(() => null)) !== null;
  }

  /** A store may refuse one object, such as one in a class that cannot be read at once. That is no outage. */
  private async examine(upload: Upload, piece: number): Promise<boolean> {
    if (await this.fetch(upload, piece).catch(() => null)) return true;
    const { outage } = this;
    if (outage !== null) await this.has(PROBE);
    if (outage !== null && !this.isDown)
      this.faults.set(fileName(upload), { upload, piece, problem: `${outage}, for ${objectName(upload)}` });
    return false;
  }

  private async piece(upload: Upload, number: number): Promise<Buffer> {
    const key = pieceKey(upload, number);
    const cached = this.pieces.get(key);
    if (cached) return cached;
    // One read at a time waits for a store that is down. The others must not hold up reads that need no store.
    if (this.outage !== null && this.fetching.size > 0) throw failure(upload, 'unreachable', this.outage);
    let fetching = this.fetching.get(key);
    if (!fetching) {
      fetching = this.fetch(upload, number)
        .then((piece) => (this.pieces.set(key, piece), piece))
        .finally(() => this.fetching.delete(key));
      this.fetching.set(key, fetching);
    }
    return fetching;
  }

  private readAhead(upload: Upload, number: number): void {
    if (!this.pieces.has(pieceKey(upload, number - 1))) return;
    for (let next = number + 1; next <= number + PIECES_AHEAD && next * PIECE_BYTES < upload.size; next++)
      this.piece(upload, next).catch(() => undefined); // The read that needs it will ask again.
  }

  private async fetch(upload: Upload, number: number): Promise<Buffer> {
    const [name, at] = [objectName(upload), number * PIECE_BYTES];
    const length = Math.min(PIECE_BYTES, upload.size - at);
    const piece = await this.get(name, { at, length }, (body) => take(body, length)).catch((error: Error) => {
      throw failure(upload, 'unreachable', error.message);
    });
    if (piece && isPiece(upload, number, piece)) {
      if (this.faults.peek(fileName(upload))?.piece === number) this.faults.delete(fileName(upload));
      return piece;
    }
    const moved = upload.url === this.url ? '' : `, and was uploaded to ${upload.url}`;
    const how = piece ? "does not match the journal's hashes" : `is missing${moved}`;
    const problem = `${this.url}/${name} ${how}`;
    this.faults.set(fileName(upload), { upload, piece: number, problem });
    throw failure(upload, 'badly stored', problem);
  }

  private async holds(upload: Upload, signal: AbortSignal): Promise<boolean> {
    const stored = await this.get(
      objectName(upload),
      null,
      (body) => hashPieces(body, upload.size),
      signal,
    ).catch((error: Error) => {
      throw failure(upload, 'unreachable', error.message);
    });
    return stored !== null && isSameFile(stored, upload);
  }

  private async get<T>(
    name: string,
    range: ByteRange | null,
    consume: (body: AsyncIterable<Uint8Array>) => Promise<T>,
    signal = this.closing.signal,
  ): Promise<T | null> {
    try {
      const body = await this.store.get(name, range, signal);
      const result = body && (await consume(body));
      this.outage = null;
      return result;
    } catch (cause) {
      const message = `${this.url} cannot be read: ${rootMessage(cause)}`;
      if (!signal.aborted && !this.closing.signal.aborted) this.outage = message;
      throw new Error(message, { cause });
    }
  }

  private async put(upload: Upload, file: ObjectContent, signal: AbortSignal): Promise<void> {
    let isFileAtFault = false;
    async function* body(): AsyncGenerator<Uint8Array, void> {
      try {
        for await (const chunk of file.body) yield chunk;
      } catch (error) {
        isFileAtFault = true;
        throw error;
      }
    }
    try {
      await this.store.put(objectName(upload), { ...file, body: body() }, signal);
    } catch (error) {
      if (isFileAtFault || signal.aborted || this.closing.signal.aborted) throw error;
      this.refusal = `${this.url} cannot be written: ${rootMessage(error)}`;
      throw failure(upload, 'unreachable', this.refusal);
    }
  }
}

function failure(upload: Upload, reason: SegmentError['reason'], detail: string): SegmentError {
  return new SegmentError(fileName(upload), reason, detail);
}

function fileName(upload: Upload): string {
  return segmentName(upload.stream, upload);
}

function pieceKey({ stream, last }: Upload, number: number): string {
  return `${stream}/${last}/${number}`;
}

/** At most `length` bytes, however many the store sends. */
async function take(body: AsyncIterable<Uint8Array>, length: number): Promise<Buffer> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of body) {
    chunks.push(chunk);
    if ((size += chunk.length) > length) break;
  }
  return Buffer.concat(chunks, Math.min(size, length));
}
