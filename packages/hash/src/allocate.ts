const SLAB_BYTES = 16 * 1024;
const ALIGNMENT = 8;

let slab = new ArrayBuffer(0);
let used = 0;

/**
 * Zeroed, aligned bytes. Small ones share a buffer, since a buffer of their own costs more than all else that is
 * done with a small request. So `buffer` may hold others' bytes, and must never be transferred.
 */
export function allocate(length: number): Uint8Array<ArrayBuffer> {
  if (length > SLAB_BYTES / 4) return new Uint8Array(length);
  if (used + length > slab.byteLength) {
    slab = new ArrayBuffer(SLAB_BYTES);
    used = 0;
  }
  const bytes = new Uint8Array(slab, used, length);
  used += Math.ceil(length / ALIGNMENT) * ALIGNMENT;
  return bytes;
}
