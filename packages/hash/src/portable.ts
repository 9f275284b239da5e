// SHA-256 for a browser, where making a buffer takes longer than hashing a short message. So this makes none.
import { sha256 } from '@noble/hashes/sha2';

const encoder = new TextEncoder();
const [blank, hasher] = [sha256.create(), sha256.create()];
const text = new Uint8Array(4096);
const hash = new Uint8Array(sha256.outputLen);

/** The next call overwrites the result. */
export function portableSha256(data: Uint8Array | string): Uint8Array {
  blank._cloneInto(hasher);
  hasher.update(typeof data === 'string' ? utf8Of(data) : data).digestInto(hash);
  return hash;
}

function utf8Of(data: string): Uint8Array {
  const { read, written } = encoder.encodeInto(data, text);
  return read === data.length ? text.subarray(0, written) : encoder.encode(data);
}
