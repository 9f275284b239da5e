import { bytesToHex, hexToBytes } from '@noble/hashes/utils';
import { fromLatin1, NodeBuffer, toLatin1 } from '@pawl/hash';
import { PawlError } from './errors';

export const HASH_PATTERN = /^[0-9a-f]{64}$/;

const encoder = new TextEncoder();

export function isHash(value: unknown): value is string {
  return typeof value === 'string' && HASH_PATTERN.test(value);
}

export function isCount(value: unknown): value is number {
  return Number.isSafeInteger(value) && (value as number) >= 0;
}

/** Reads a decimal with no sign and no leading zeros, as the C2SP formats write them. */
export function parseCount(text: string): number | undefined {
  return /^(0|[1-9]\d*)$/.test(text) && isCount(Number(text)) ? Number(text) : undefined;
}

export function toUtf8(text: string): Uint8Array {
  return NodeBuffer ? plain(NodeBuffer.from(text)) : encoder.encode(text);
}

export function toHex(bytes: Uint8Array): string {
  return NodeBuffer?.from(bytes.buffer, bytes.byteOffset, bytes.length).toString('hex') ?? bytesToHex(bytes);
}

/** Accepts only lowercase hex, so that equal bytes always have equal text. */
export function fromHex(text: string): Uint8Array {
  if (text.length % 2 !== 0 || /[^0-9a-f]/.test(text))
    throw new PawlError('invalid', 'not pairs of lowercase hex digits');
  return NodeBuffer ? plain(NodeBuffer.from(text, 'hex')) : hexToBytes(text);
}

export function toBase64(bytes: Uint8Array): string {
  return (
    NodeBuffer?.from(bytes.buffer, bytes.byteOffset, bytes.length).toString('base64') ?? btoa(toLatin1(bytes))
  );
}

/** Accepts only the one padded, standard encoding of the bytes. */
export function fromBase64(text: string): Uint8Array {
  const bytes = parseBase64(text);
  if (!bytes) throw new PawlError('invalid', 'not standard base64 with padding');
  return bytes;
}

/** Like `fromBase64`, for callers that have their own error to give. */
export function parseBase64(text: unknown): Uint8Array | undefined {
  if (typeof text !== 'string') return undefined;
  // Both decoders are lenient. Encoding the result again is the quickest strict check.
  if (NodeBuffer) {
    const buffer = NodeBuffer.from(text, 'base64');
    return buffer.toString('base64') === text ? plain(buffer) : undefined;
  }
  try {
    const latin1 = atob(text);
    return btoa(latin1) === text ? fromLatin1(latin1) : undefined;
  } catch {
    return undefined;
  }
}

/** Big-endian. For one or two numbers, making a `DataView` costs more than this. */
export function readUint32(bytes: Uint8Array, at: number): number {
  let value = 0;
  for (let i = 0; i < 4; i++) value = value * 256 + (bytes[at + i] as number);
  return value;
}

export function writeUint32(bytes: Uint8Array, at: number, value: number): void {
  for (let i = 0; i < 4; i++) bytes[at + i] = value >>> (24 - 8 * i);
}

function plain(buffer: Uint8Array): Uint8Array {
  return new Uint8Array(buffer.buffer, buffer.byteOffset, buffer.length);
}
