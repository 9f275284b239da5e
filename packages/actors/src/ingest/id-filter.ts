import { HASH_BYTES } from '@pawl/protocol';

/**
 * A Bloom filter of fixed size, which spares most new ids a look-up in storage. Ids are hashes already, so their
 * own bytes choose the bits: three in each of two neighbouring words, for one cache miss an id.
 */
export class IdFilter {
  private readonly words: Int32Array;

  constructor(bytes: number) {
    this.words = new Int32Array(bytes / Int32Array.BYTES_PER_ELEMENT);
  }

  /** With more ids than this, at four bits each, it would let too many through to be worth filling. */
  get capacity(): number {
    return this.words.byteLength * 2;
  }

  /** Adds one of these packed ids, and says whether it may have been added before. */
  testAndAdd(ids: Uint8Array, position: number): boolean {
    const at = position * HASH_BYTES;
    const word = 2 * ((threeBytes(ids, at) * 256 + (ids[at + 3] ?? 0)) % (this.words.length / 2));
    const first = this.setBits(word, threeBytes(ids, at + 4));
    const second = this.setBits(word + 1, threeBytes(ids, at + 7));
    return first && second;
  }

  /** Says whether all three were set already. A shift uses only the low five bits of its count. */
  private setBits(word: number, choice: number): boolean {
    const bits = (1 << choice) | (1 << (choice >> 8)) | (1 << (choice >> 16));
    const before = this.words[word] ?? 0;
    this.words[word] = before | bits;
    return (before & bits) === bits;
  }
}

function threeBytes(bytes: Uint8Array, at: number): number {
  return ((bytes[at] ?? 0) << 16) | ((bytes[at + 1] ?? 0) << 8) | (bytes[at + 2] ?? 0);
}
