// For Merkle trees: many tiny messages that lie scattered in one buffer, whose hashes go back into the same buffer.
import { HASH_BYTES } from './digest';
import { BLOCK_BYTES, createKernels, LANES, RESERVED_BYTES, type Kernels } from './kernels';

/** The most that fits in one block, together with its padding. */
const MAX_SHORT_BYTES = BLOCK_BYTES - 9;
const PAIR_MESSAGE_BYTES = 1 + 2 * HASH_BYTES;
const PAIR_BYTES = 2 * BLOCK_BYTES;
const ROUND_MESSAGES = 128;

const HASHES = RESERVED_BYTES;
const SHORTS = HASHES + ROUND_MESSAGES * HASH_BYTES;
const PAIRS = SHORTS + ROUND_MESSAGES * BLOCK_BYTES;

let loaded: { kernels: Kernels; staged: DataView; stagedBytes: Uint8Array } | undefined;

function load(): NonNullable<typeof loaded> {
  const kernels = createKernels(PAIRS + ROUND_MESSAGES * PAIR_BYTES);
  const staged = new DataView(kernels.memory.buffer);
  // All pairs have the same length, so their padding is written once.
  for (let at = PAIRS; at < PAIRS + ROUND_MESSAGES * PAIR_BYTES; at += PAIR_BYTES)
    pad(staged, at, PAIR_MESSAGE_BYTES, PAIR_BYTES);
  return { kernels, staged, stagedBytes: new Uint8Array(staged.buffer) };
}

function pad(staged: DataView, at: number, length: number, paddedLength: number): void {
  staged.setUint8(at + length, 0x80);
  staged.setUint32(at + paddedLength - 4, 8 * length);
}

/** `jobs` holds three offsets for each hash: where it goes, and the two hashes that follow `prefix` in its message. */
export function hashPairs(prefix: number, memory: DataView, jobs: readonly number[]): void {
  const { kernels, staged } = (loaded ??= load());
  for (let first = 0; first < jobs.length; first += 3 * ROUND_MESSAGES) {
    const end = Math.min(jobs.length, first + 3 * ROUND_MESSAGES);
    for (let i = first, at = PAIRS; i < end; i += 3, at += PAIR_BYTES) {
      staged.setUint8(at, prefix);
      moveHash(memory, jobs[i + 1] as number, staged, at + 1);
      moveHash(memory, jobs[i + 2] as number, staged, at + 1 + HASH_BYTES);
    }
    kernels.hashPadded(PAIRS, 2, Math.ceil((end - first) / 3 / LANES), HASHES);
    deliver(staged, memory, jobs, first, end);
  }
}

/** `jobs` holds three offsets for each hash: where it goes, and where its message of up to 55 bytes starts and ends. */
export function hashShorts(memory: DataView, jobs: readonly number[]): void {
  const { kernels, staged, stagedBytes } = (loaded ??= load());
  for (let first = 0; first < jobs.length; first += 3 * ROUND_MESSAGES) {
    const end = Math.min(jobs.length, first + 3 * ROUND_MESSAGES);
    stagedBytes.fill(0, SHORTS, SHORTS + ((end - first) / 3) * BLOCK_BYTES);
    for (let i = first, at = SHORTS; i < end; i += 3, at += BLOCK_BYTES) {
      const start = jobs[i + 1] as number;
      const length = (jobs[i + 2] as number) - start;
      if (length > MAX_SHORT_BYTES) throw new RangeError(`${length} bytes do not fit in one block`);
      for (let byte = 0; byte < length; byte++) stagedBytes[at + byte] = memory.getUint8(start + byte);
      pad(staged, at, length, BLOCK_BYTES);
    }
    kernels.hashPadded(SHORTS, 1, Math.ceil((end - first) / 3 / LANES), HASHES);
    deliver(staged, memory, jobs, first, end);
  }
}

function deliver(
  staged: DataView,
  memory: DataView,
  jobs: readonly number[],
  first: number,
  end: number,
): void {
  for (let i = first, from = HASHES; i < end; i += 3, from += HASH_BYTES)
    moveHash(staged, from, memory, jobs[i] as number);
}

/** Written out, because this runs three times for each hash. */
function moveHash(source: DataView, from: number, target: DataView, at: number): void {
  target.setInt32(at, source.getInt32(from, true), true);
  target.setInt32(at + 4, source.getInt32(from + 4, true), true);
  target.setInt32(at + 8, source.getInt32(from + 8, true), true);
  target.setInt32(at + 12, source.getInt32(from + 12, true), true);
  target.setInt32(at + 16, source.getInt32(from + 16, true), true);
  target.setInt32(at + 20, source.getInt32(from + 20, true), true);
  target.setInt32(at + 24, source.getInt32(from + 24, true), true);
  target.setInt32(at + 28, source.getInt32(from + 28, true), true);
}
