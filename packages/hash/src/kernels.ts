// SHA-256 as in FIPS 180-4, generated for one message at a time and for four side by side.
import {
  assemble,
  constant,
  get,
  I32,
  i32,
  i32x4,
  repeat,
  sequence,
  set,
  V128,
  type Code,
  type Routine,
} from './wasm';

export const LANES = 4;
export const BLOCK_BYTES = 64;

/** The kernels keep their own data below this address. */
export const RESERVED_BYTES = 2048;

export interface Kernels {
  readonly memory: WebAssembly.Memory;
  /** Copies a message to `target`, and pads it up to `end`. It may spoil the 80 bytes from `end` on. */
  pad(source: number, length: number, target: number, end: number, bits: number): void;
  /** Hashes `groups` × 4 padded messages of `blocks` blocks each, which lie end to end, into packed hashes. */
  hashPadded(source: number, blocks: number, groups: number, target: number): void;
  /** Replaces each of `count` packed values with the hash of the 32 bytes before it and itself. */
  hashChained(first: number, count: number): void;
}

const range = (length: number): number[] => Array.from({ length }, (_, i) => i);
const PRIMES = range(312).filter((n) => n > 1 && range(n).every((divisor) => divisor < 2 || n % divisor > 0));
const fraction = (value: number): number => ((value % 1) * 2 ** 32) | 0;
const ROUND_CONSTANTS = PRIMES.map((prime) => fraction(Math.cbrt(prime)));
const INITIAL = PRIMES.slice(0, 8).map((prime) => fraction(Math.sqrt(prime)));

// Addresses: the constants, the message schedule, and the schedule of the padding that follows 64 bytes.
const INITIAL_AT = 4 * ROUND_CONSTANTS.length;
const SCHEDULE_AT = 512;
const PADDING_SCHEDULE_AT = 1536;

/** The operations on a word, or on four at once. */
interface Words extends Pick<typeof i32, 'add' | 'and' | 'xor' | 'shiftRight' | 'load' | 'store'> {
  readonly bytes: number;
  rotate(value: Code, bits: number): Code;
  loadIntoAll(address: Code, offset: number): Code;
}

const one: Words = {
  ...i32,
  bytes: 4,
  rotate: (value, bits) => i32.rotateRight(value, constant(bits)),
  loadIntoAll: i32.load,
};

const four: Words = {
  ...i32x4,
  bytes: 4 * LANES,
  rotate: (value, bits) =>
    i32x4.or(i32x4.shiftRight(value, constant(bits)), i32x4.shiftLeft(value, constant(32 - bits))),
};

// Locals. Those below CURSOR are each kernel's own, and those from STATE on hold words.
const [CURSOR, CONSTANTS, STEPS_LEFT, STATE] = [6, 7, 8, 9];
const WORKING = STATE + 8;
const SCRATCH = WORKING + 8;
const WORD_LOCALS = 18;

const advance = (local: number, bytes: number): Code => set(local, i32.add(get(local), constant(bytes)));
const times = (count: number, ...body: Code[]): Code =>
  sequence(set(STEPS_LEFT, constant(count)), repeat(STEPS_LEFT, ...body));
const sum = ({ add }: Words, ...terms: Code[]): Code => terms.reduce((total, term) => add(total, term));
const rotations = ({ rotate, xor }: Words, value: Code, ...bits: number[]): Code =>
  bits.map((n) => rotate(value, n)).reduce((all, next) => xor(all, next));

/** Computes word `i` + 16 of the schedule, counted from CURSOR. */
function expand(words: Words, i: number): Code {
  const { load, store, xor, shiftRight, bytes } = words;
  const word = (n: number): Code => load(get(CURSOR), n * bytes);
  const sigma = (first: number, second: number, shift: number): Code =>
    xor(rotations(words, get(SCRATCH), first, second), shiftRight(get(SCRATCH), constant(shift)));
  return sequence(
    set(SCRATCH, word(i + 1)),
    set(SCRATCH + 1, sum(words, word(i), word(i + 9), sigma(7, 18, 3))),
    set(SCRATCH, word(i + 14)),
    store(get(CURSOR), (i + 16) * bytes, sum(words, get(SCRATCH + 1), sigma(17, 19, 10))),
  );
}

/**
 * Folds the schedule into STATE. Unless it is `expanded`, it has only its first 16 words. The rest are then computed
 * between the rounds, where the processor would wait for each round's result.
 */
function compress(words: Words, schedule: number, { expanded = false } = {}): Code {
  const { add, and, xor, load, loadIntoAll, bytes } = words;
  const round = (i: number): Code => {
    // The eight variables change names each round instead of places.
    const local = (variable: number): number => WORKING + ((variable - i) & 7);
    const [a = [], b = [], c = [], d = [], e = [], f = [], g = [], h = []] = range(8).map((n) =>
      get(local(n)),
    );
    const input = add(load(get(CURSOR), i * bytes), loadIntoAll(get(CONSTANTS), 4 * i));
    return sequence(
      set(local(7), sum(words, input, h, xor(g, and(e, xor(f, g))), rotations(words, e, 6, 11, 25))),
      set(local(3), add(d, h)),
      set(local(7), sum(words, h, xor(b, and(xor(a, b), xor(b, c))), rotations(words, a, 2, 13, 22))),
    );
  };
  const eightRounds = (step: (i: number) => Code): Code =>
    sequence(...range(8).map(step), advance(CURSOR, 8 * bytes), advance(CONSTANTS, 8 * 4));
  const expandingRound = (i: number): Code => sequence(round(i), expand(words, i));
  return sequence(
    ...range(8).map((i) => set(WORKING + i, get(STATE + i))),
    set(CURSOR, constant(schedule)),
    set(CONSTANTS, constant(0)),
    expanded ? [] : times(6, eightRounds(expandingRound)),
    times(expanded ? 8 : 2, eightRounds(round)),
    ...range(8).map((i) => set(STATE + i, add(get(STATE + i), get(WORKING + i)))),
  );
}

function initialize({ loadIntoAll }: Words): Code {
  return sequence(...range(8).map((i) => set(STATE + i, loadIntoAll(constant(0), INITIAL_AT + 4 * i))));
}

function swapBytes(word: Code): Code {
  return i32.or(
    i32.and(one.rotate(word, 8), constant(0xff00ff00)),
    i32.and(one.rotate(word, 24), constant(0x00ff00ff)),
  );
}

function pad(): Routine {
  const [source, length, target, end, bits, vectorsLeft] = [0, 1, 2, 3, 4, 5];
  const body = sequence(
    set(vectorsLeft, i32.add(i32.shiftRight(get(length), constant(4)), constant(1))),
    set(length, i32.add(get(target), get(length))),
    repeat(
      vectorsLeft,
      four.store(get(target), 0, four.load(get(source), 0)),
      advance(source, four.bytes),
      advance(target, four.bytes),
    ),
    // Padding is never longer than 72 bytes.
    ...range(5).map((i) => four.store(get(length), i * four.bytes, i32x4.zero)),
    i32.storeByte(get(length), constant(0x80)),
    one.store(i32.sub(get(end), constant(4)), 0, swapBytes(get(bits))),
  );
  return { parameters: 5, locals: [[1, I32]], body };
}

function hashPadded(): Routine {
  const [source, blocks, groups, target, blocksLeft, stride] = [0, 1, 2, 3, 4, 5];
  const laneAt = (lane: number): Code => i32.add(get(source), i32.mul(get(stride), constant(lane)));
  const loadWord = (i: number): Code =>
    sequence(
      set(WORKING, i32x4.loadIntoAll(get(source), 4 * i)),
      ...[1, 2, 3].map((lane) => set(WORKING, i32x4.loadLane(lane, laneAt(lane), 4 * i, get(WORKING)))),
      four.store(constant(0), SCHEDULE_AT + i * four.bytes, i32x4.swapBytes(get(WORKING))),
    );
  const storeWord = (i: number): Code =>
    sequence(
      set(STATE + i, i32x4.swapBytes(get(STATE + i))),
      ...range(LANES).map((lane) => i32x4.storeLane(lane, get(target), 32 * lane + 4 * i, get(STATE + i))),
    );
  const block = sequence(...range(16).map(loadWord), compress(four, SCHEDULE_AT));
  const body = sequence(
    set(stride, i32.mul(get(blocks), constant(BLOCK_BYTES))),
    repeat(
      groups,
      initialize(four),
      set(blocksLeft, get(blocks)),
      repeat(blocksLeft, block, advance(source, BLOCK_BYTES)),
      ...range(8).map(storeWord),
      set(source, laneAt(LANES - 1)),
      advance(target, 32 * LANES),
    ),
  );
  return {
    parameters: 4,
    locals: [
      [STATE - 4, I32],
      [WORD_LOCALS, V128],
    ],
    body,
  };
}

function hashChained(): Routine {
  const [value, count] = [0, 1];
  const padding = [0x80000000, ...Array<number>(14).fill(0), 8 * BLOCK_BYTES];
  const body = sequence(
    ...padding.map((word, i) => one.store(constant(0), PADDING_SCHEDULE_AT + 4 * i, constant(word))),
    set(CURSOR, constant(PADDING_SCHEDULE_AT)),
    times(48, expand(one, 0), advance(CURSOR, one.bytes)),
    advance(value, -32),
    repeat(
      count,
      initialize(one),
      ...range(16).map((i) =>
        one.store(constant(0), SCHEDULE_AT + 4 * i, swapBytes(one.load(get(value), 4 * i))),
      ),
      compress(one, SCHEDULE_AT),
      compress(one, PADDING_SCHEDULE_AT, { expanded: true }),
      advance(value, 32),
      ...range(8).map((i) => one.store(get(value), 4 * i, swapBytes(get(STATE + i)))),
    ),
  );
  return { parameters: 2, locals: [[STATE - 2 + WORD_LOCALS, I32]], body };
}

export function createKernels(memoryBytes: number): Kernels {
  const binary = assemble(Math.ceil(memoryBytes / 65_536), {
    pad: pad(),
    hashPadded: hashPadded(),
    hashChained: hashChained(),
  });
  const kernels = new WebAssembly.Instance(new WebAssembly.Module(binary)).exports as unknown as Kernels;
  new Int32Array(kernels.memory.buffer).set([...ROUND_CONSTANTS, ...INITIAL]);
  return kernels;
}
