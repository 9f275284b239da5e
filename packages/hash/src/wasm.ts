// Just enough of https://webassembly.github.io/spec/core/binary to write a few kernels without a compiler.

export type Code = readonly number[];

export const I32 = 0x7f;
export const V128 = 0x7b;

function unsigned(value: number): Code {
  return value < 0x80 ? [value] : [(value & 0x7f) | 0x80, ...unsigned(value >>> 7)];
}

function signed(value: number): Code {
  return value >= -0x40 && value < 0x40 ? [value & 0x7f] : [(value & 0x7f) | 0x80, ...signed(value >> 7)];
}

const sized = (bytes: Code): Code => unsigned(bytes.length).concat(bytes);
const vector = (items: readonly Code[]): Code => unsigned(items.length).concat(...items);

export const sequence = (...parts: readonly Code[]): Code => ([] as Code).concat(...parts);
export const get = (local: number): Code => [0x20, ...unsigned(local)];
export const set = (local: number, value: Code): Code => sequence(value, [0x21], unsigned(local));
export const constant = (value: number): Code => [0x41, ...signed(value | 0)];

/** An instruction, as a function of its operands. */
function op(...opcode: Code): (...operands: readonly Code[]) => Code {
  return (...operands) => sequence(...operands, opcode);
}

const simd = (opcode: number, ...immediates: Code): ReturnType<typeof op> =>
  op(0xfd, ...unsigned(opcode), ...immediates);
const at = (offset: number): Code => [0, ...unsigned(offset)];

export const i32 = {
  add: op(0x6a),
  sub: op(0x6b),
  mul: op(0x6c),
  and: op(0x71),
  or: op(0x72),
  xor: op(0x73),
  shiftRight: op(0x76),
  rotateRight: op(0x78),
  storeByte: (address: Code, value: Code): Code => op(0x3a, ...at(0))(address, value),
  load: (address: Code, offset: number): Code => op(0x28, ...at(offset))(address),
  store: (address: Code, offset: number, value: Code): Code => op(0x36, ...at(offset))(address, value),
};

/** Four 32-bit lanes. */
export const i32x4 = {
  zero: simd(0x11)(constant(0)),
  add: simd(0xae),
  and: simd(0x4e),
  or: simd(0x50),
  xor: simd(0x51),
  shiftLeft: simd(0xab),
  shiftRight: simd(0xad),
  swapBytes: (value: Code): Code =>
    simd(0x0d, 3, 2, 1, 0, 7, 6, 5, 4, 11, 10, 9, 8, 15, 14, 13, 12)(value, value),
  load: (address: Code, offset: number): Code => simd(0x00, ...at(offset))(address),
  store: (address: Code, offset: number, value: Code): Code => simd(0x0b, ...at(offset))(address, value),
  loadIntoAll: (address: Code, offset: number): Code => simd(0x09, ...at(offset))(address),
  loadLane: (lane: number, address: Code, offset: number, into: Code): Code =>
    simd(0x56, ...at(offset), lane)(address, into),
  storeLane: (lane: number, address: Code, offset: number, from: Code): Code =>
    simd(0x5a, ...at(offset), lane)(address, from),
};

/** Runs `body` as many times as the local `counter` says, which must be at least once. */
export function repeat(counter: number, ...body: readonly Code[]): Code {
  const [loop, branchIf, end] = [[0x03, 0x40], [0x0d, 0], [0x0b]];
  return sequence(
    loop,
    ...body,
    set(counter, i32.sub(get(counter), constant(1))),
    get(counter),
    branchIf,
    end,
  );
}

export interface Routine {
  /** All are 32-bit integers, and are its first locals. It returns nothing. */
  readonly parameters: number;
  /** A count and a type for each group of further locals. */
  readonly locals: readonly (readonly [number, number])[];
  readonly body: Code;
}

/** A module that exports these routines, and a `memory` of a fixed number of 64 KiB pages. */
export function assemble(pages: number, named: Readonly<Record<string, Routine>>): Uint8Array<ArrayBuffer> {
  const routines = Object.values(named);
  const section = (id: number, items: readonly Code[]): Code => sequence([id], sized(vector(items)));
  const name = (text: string): Code => sized(Array.from(text, (letter) => letter.charCodeAt(0)));
  const types = routines.map(({ parameters }) => [0x60, ...sized(Array<number>(parameters).fill(I32)), 0]);
  const exports = [...Object.keys(named).map((each, i) => [...name(each), 0, i]), [...name('memory'), 2, 0]];
  const bodies = routines.map(({ locals, body }) => sized(sequence(vector(locals), body, [0x0b])));
  return Uint8Array.from(
    sequence(
      [0x00, 0x61, 0x73, 0x6d, 1, 0, 0, 0],
      section(1, types),
      section(
        3,
        routines.map((_, i) => [i]),
      ),
      section(5, [[0, ...unsigned(pages)]]),
      section(7, exports),
      section(10, bodies),
    ),
  );
}
