import { HASH_BYTES } from '@pawl/hash';

/** An id as 32-bit words, which compare and copy far faster than bytes. */
export const ID_WORDS = HASH_BYTES / Int32Array.BYTES_PER_ELEMENT;

/** Four secret odd numbers. Without them a sender could grind ids that all fall in one place. */
export type Salt = readonly [number, number, number, number];

/** A view of packed ids, or a copy where they are not aligned. */
export function wordsOf(bytes: Uint8Array): Int32Array {
  const { buffer, byteOffset, length } = bytes.byteOffset % 4 === 0 ? bytes : new Uint8Array(bytes);
  return new Int32Array(buffer, byteOffset, length / 4);
}

/** 32 evenly spread bits for the id that starts at word `at`. Use the top ones. */
export function scatter(salt: Salt, words: Int32Array, at: number): number {
  const low = Math.imul(words[at] as number, salt[0]) + Math.imul(words[at + 1] as number, salt[1]);
  const high = Math.imul(words[at + 2] as number, salt[2]) + Math.imul(words[at + 3] as number, salt[3]);
  return (low + high) | 0;
}

export function sameId(a: Int32Array, atA: number, b: Int32Array, atB: number): boolean {
  for (let i = 0; i < ID_WORDS; i++) if (a[atA + i] !== b[atB + i]) return false;
  return true;
}

/** The ids at consecutive indexes from `start`, as an open hash table that makes no object for each. */
export class IdTable {
  /** The ids, in order. */
  words: Int32Array = new Int32Array(0);
  count = 0;
  /** 1 + a position in `words`, or 0 where free. Never more than half full. */
  private slots = new Int32Array(2);
  private shift = 31;
  /** How many ids have their slots. The rest get them at the next look-up, which may never come. */
  private slotted = 0;

  constructor(
    readonly start: number,
    private readonly salt: Salt,
  ) {}

  indexOf(words: Int32Array, at: number): number | undefined {
    if (this.slotted < this.count) this.giveSlots();
    const { slots } = this;
    for (let slot = scatter(this.salt, words, at) >>> this.shift; ; slot = (slot + 1) & (slots.length - 1)) {
      const taken = slots[slot] as number;
      if (taken === 0) return undefined;
      if (sameId(this.words, (taken - 1) * ID_WORDS, words, at)) return this.start + taken - 1;
    }
  }

  /** Sets the mark of each packed id that is here. */
  mark(ids: Int32Array, marks: Uint8Array): void {
    for (let i = 0; i < marks.length; i++) if (this.indexOf(ids, i * ID_WORDS) !== undefined) marks[i] = 1;
  }

  /** Gives the next index to an id that is not here. */
  add(words: Int32Array, at: number): void {
    this.reserve(1);
    const to = this.count++ * ID_WORDS;
    for (let i = 0; i < ID_WORDS; i++) this.words[to + i] = words[at + i] as number;
  }

  /** Gives the next indexes to ids that are not here. */
  addAll(words: Int32Array): void {
    this.reserve(words.length / ID_WORDS);
    this.words.set(words, this.count * ID_WORDS);
    this.count += words.length / ID_WORDS;
  }

  /** Makes room for this many more. */
  reserve(more: number): void {
    if ((this.count + more) * ID_WORDS <= this.words.length) return;
    const bits = 32 - Math.clz32(this.count + more - 1);
    const words = new Int32Array(2 ** bits * ID_WORDS);
    words.set(this.words);
    this.words = words;
    this.slots = new Int32Array(2 ** (bits + 1));
    this.shift = 31 - bits;
    this.slotted = 0;
  }

  private giveSlots(): void {
    const { slots, words, salt, shift, count } = this;
    for (let position = this.slotted; position < count; position++) {
      let slot = scatter(salt, words, position * ID_WORDS) >>> shift;
      while (slots[slot] !== 0) slot = (slot + 1) & (slots.length - 1);
      slots[slot] = position + 1;
    }
    this.slotted = count;
  }
}
