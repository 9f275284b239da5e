// For short messages, a call into native SHA-256 costs more than the hashing. These take many at a time.
import { allocate } from './allocate';
import { copyHash, digest, HASH_BYTES, hashCount, writeDigest } from './digest';
import { BLOCK_BYTES, createKernels, LANES, RESERVED_BYTES, type Kernels } from './kernels';
import { nodeCrypto } from './platform';

/** Native code, with the processor's SHA instructions, is faster for a longer message or for only a few. */
const MAX_BLOCKS = 6;
const MIN_MESSAGES = 8;
/** How many messages go into the kernel at once: few enough to stay in the processor's cache. */
const ROUND_MESSAGES = 256;

const TARGET = RESERVED_BYTES;
const PADDED = TARGET + ROUND_MESSAGES * HASH_BYTES;
/** What `pad` may read or write beyond a message. */
const SLACK_BYTES = 2 * BLOCK_BYTES;
const STAGED = PADDED + ROUND_MESSAGES * MAX_BLOCKS * BLOCK_BYTES + SLACK_BYTES;
const STAGED_BYTES = 256 * 1024;

let loaded: { kernels: Kernels; memory: Uint8Array } | undefined;

/** Never in a browser, where a page's content security policy may forbid compiling them. */
function kernelsFor(messages: number): typeof loaded {
  if (!nodeCrypto || messages < MIN_MESSAGES) return undefined;
  if (loaded) return loaded;
  const kernels = createKernels(STAGED + STAGED_BYTES + SLACK_BYTES);
  return (loaded = { kernels, memory: new Uint8Array(kernels.memory.buffer) });
}

const blocksFor = (length: number): number => Math.ceil((length + 9) / BLOCK_BYTES);

/** Messages that lie in order in one buffer, each perhaps behind one byte that is not in the buffer. */
export interface Messages {
  readonly bytes: Uint8Array;
  readonly count: number;
  /** Message `i` ends where the next begins, and begins `skip` bytes after `starts[i]`. */
  readonly starts: ArrayLike<number>;
  readonly skip: number;
  readonly prefix?: number;
}

/** The hash of each message, packed. */
export function hashEach(messages: Messages): Uint8Array {
  const { count, starts, skip, prefix } = messages;
  const hashes = allocate(count * HASH_BYTES);
  if (count < MIN_MESSAGES) {
    for (let position = 0; position < count; position++) hashAlone(messages, position, hashes);
    return hashes;
  }
  const extra = (prefix === undefined ? 0 : 1) - skip;
  // The four lanes move in step, so messages are sorted by their number of blocks, a window of the buffer at a time.
  for (let first = 0, end = 0; first < count; first = end) {
    const byBlocks = [] as number[][];
    const limit = (starts[first] as number) + STAGED_BYTES;
    do {
      const blocks = blocksFor((starts[end + 1] as number) - (starts[end] as number) + extra);
      (byBlocks[blocks > MAX_BLOCKS ? 0 : blocks] ??= []).push(end++);
    } while (end < count && (starts[end + 1] as number) <= limit);

    byBlocks.forEach((positions, blocks) => {
      const machine = blocks === 0 ? undefined : kernelsFor(positions.length);
      if (machine) hashInLanes(machine, messages, positions, blocks, hashes);
      else for (const position of positions) hashAlone(messages, position, hashes);
    });
  }
  return hashes;
}

function hashAlone({ bytes, starts, skip, prefix }: Messages, position: number, hashes: Uint8Array): void {
  let message = bytes.subarray((starts[position] as number) + skip, starts[position + 1]);
  if (prefix !== undefined) {
    const prefixed = allocate(1 + message.length);
    prefixed[0] = prefix;
    prefixed.set(message, 1);
    message = prefixed;
  }
  writeDigest(digest(message), hashes, position * HASH_BYTES);
}

function hashInLanes(
  { kernels, memory }: NonNullable<typeof loaded>,
  { bytes, starts, skip, prefix }: Messages,
  positions: readonly number[],
  blocks: number,
  hashes: Uint8Array,
): void {
  const stride = blocks * BLOCK_BYTES;
  const base = starts[positions[0] as number] as number;
  memory.set(bytes.subarray(base, starts[(positions.at(-1) as number) + 1]), STAGED);
  const lead = prefix === undefined ? 0 : 1;

  for (let first = 0; first < positions.length; first += ROUND_MESSAGES) {
    const count = Math.min(ROUND_MESSAGES, positions.length - first);
    for (let i = 0, slot = PADDED; i < count; i++, slot += stride) {
      const position = positions[first + i] as number;
      const start = (starts[position] as number) + skip;
      const length = (starts[position + 1] as number) - start;
      if (prefix !== undefined) memory[slot] = prefix;
      kernels.pad(STAGED + start - base, length, slot + lead, slot + stride, 8 * (lead + length));
    }
    kernels.hashPadded(PADDED, blocks, Math.ceil(count / LANES), TARGET);
    const position = positions[first] as number;
    if (positions[first + count - 1] === position + count - 1)
      hashes.set(memory.subarray(TARGET, TARGET + count * HASH_BYTES), position * HASH_BYTES);
    else
      for (let i = 0; i < count; i++)
        copyHash(memory, TARGET + i * HASH_BYTES, hashes, (positions[first + i] as number) * HASH_BYTES);
  }
}

/** The hash of `prefix` and each row of `rowBytes`, packed. */
export function hashRows(prefix: number, bytes: Uint8Array, rowBytes: number): Uint8Array {
  const count = Math.floor(bytes.length / rowBytes);
  const starts = new Uint32Array(count + 1);
  for (let i = 1; i <= count; i++) starts[i] = i * rowBytes;
  return hashEach({ bytes, count, starts, skip: 0, prefix });
}

/** Each link of the chain that starts after `previous`, where a link is the hash of the last link and a value. */
export function hashChain(previous: Uint8Array, values: Uint8Array): Uint8Array {
  const count = hashCount(values);
  const links = allocate(HASH_BYTES + values.length);
  links.set(previous);
  links.set(values, HASH_BYTES);
  const machine = kernelsFor(count);
  const step = machine ? STAGED_BYTES - HASH_BYTES : HASH_BYTES;
  for (let at = 0; at < values.length; at += step) {
    const part = links.subarray(at, at + HASH_BYTES + step);
    if (machine) {
      machine.memory.set(part, STAGED);
      machine.kernels.hashChained(STAGED + HASH_BYTES, hashCount(part) - 1);
      part.set(machine.memory.subarray(STAGED, STAGED + part.length));
    } else writeDigest(digest(part), part, HASH_BYTES);
  }
  return links.subarray(HASH_BYTES);
}
