import { STREAM_CACHE_BYTES } from '../backpressure/limits';
import type { ReadQueue } from '../backpressure/read-queue';

/** Encoded history. It never changes, so any subscriber that comes to the same position can use it. */
export interface Piece {
  /** The index or number at which it starts. */
  readonly position: number;
  readonly bytes: Buffer;
}

const PIECE_OVERHEAD_BYTES = 512;

/** Reads and encodes each piece once, however many subscribers want it at about the same time. */
export class Feed {
  private readonly loading = new Map<string, Promise<Piece>>();
  /** Oldest first. */
  private readonly cache = new Map<string, Piece>();
  private cachedBytes = 0;

  constructor(private readonly reads: ReadQueue) {}

  /** `load` gives the piece at `position`, and may go on to those after it. One `kind` has one type of piece. */
  async get<T extends Piece>(
    chain: string,
    kind: string,
    position: number,
    load: () => Promise<T[]>,
  ): Promise<T> {
    const keyAt = (at: number): string => `${chain}/${kind}/${at}`;
    const key = keyAt(position);
    const known = this.cache.get(key) ?? this.loading.get(key);
    if (known) return known as T | Promise<T>;

    const loading = this.reads.run(chain, load).then((pieces) => {
      for (const piece of pieces) this.keep(keyAt(piece.position), piece);
      if (!pieces[0]) throw new Error(`${key} is durable, and yet was not found`);
      return pieces[0];
    });
    this.loading.set(key, loading);
    return loading.finally(() => this.loading.delete(key));
  }

  private keep(key: string, piece: Piece): void {
    if (this.cache.has(key)) return;
    this.cachedBytes += piece.bytes.length + PIECE_OVERHEAD_BYTES;
    for (const [oldKey, old] of this.cache) {
      if (this.cachedBytes <= STREAM_CACHE_BYTES) break;
      this.cache.delete(oldKey);
      this.cachedBytes -= old.bytes.length + PIECE_OVERHEAD_BYTES;
    }
    this.cache.set(key, piece);
  }
}

/** In memory of its own: a slice of Node's shared pool would keep the whole pool alive. */
export function encodeText(text: string): Buffer {
  const bytes = Buffer.allocUnsafeSlow(Buffer.byteLength(text));
  bytes.write(text);
  return bytes;
}
