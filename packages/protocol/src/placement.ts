import { allocate, HASH_BYTES } from '@pawl/hash';
import { isCount, readUint32, toHex, toUtf8, writeUint32 } from './encoding';
import { isErrorCode, PawlError } from './errors';
import type { ItemError, Refusal, SubmitResult } from './schemas/txs';

export const PLACEMENT_TYPE = 'application/vnd.pawl.placement.v1';

/** Where the transactions of one request went, in columns, so that no object is made for each. */
export interface Placement {
  /** Packed, 32 bytes each. */
  readonly ids: Uint8Array;
  readonly indexes: Float64Array;
  /** 1 for a transaction that was sequenced before. */
  readonly duplicates: Uint8Array;
  /** By position in the request. The other columns mean nothing at these positions. */
  readonly errors: Map<number, Refusal>;
}

const COUNT_BYTES = 4;
const INDEX_BYTES = 8;
const ROW_BYTES = HASH_BYTES + INDEX_BYTES + 1;
const WORD = 2 ** 32;

export function resultsOf({ ids, indexes, duplicates, errors }: Placement): (SubmitResult | ItemError)[] {
  const hex = toHex(ids);
  const results: (SubmitResult | ItemError)[] = [];
  for (let i = 0; i < indexes.length; i++) {
    const error = errors.size > 0 && errors.get(i);
    const id = hex.slice(2 * HASH_BYTES * i, 2 * HASH_BYTES * (i + 1));
    results.push(error ? { error } : { index: indexes[i] as number, id, duplicate: duplicates[i] === 1 });
  }
  return results;
}

/** The count, the ids, the indexes, the duplicate flags, and then any errors as JSON. */
export function encodePlacement({ ids, indexes, duplicates, errors }: Placement): Uint8Array {
  const count = indexes.length;
  const tail = errors.size > 0 ? encodeErrors(errors) : null;
  const at = columnsOf(count);
  const bytes = allocate(at.errors + (tail?.length ?? 0));
  writeUint32(bytes, 0, count);
  bytes.set(ids, COUNT_BYTES);
  for (let i = 0, to = at.indexes; i < count; i++, to += INDEX_BYTES) {
    const index = tail && errors.has(i) ? 0 : (indexes[i] as number);
    writeUint32(bytes, to, Math.floor(index / WORD));
    writeUint32(bytes, to + 4, index);
  }
  bytes.set(duplicates, at.duplicates);
  if (tail) bytes.set(tail, at.errors);
  return bytes;
}

function encodeErrors(errors: Placement['errors']): Uint8Array {
  return toUtf8(
    JSON.stringify(Array.from(errors, ([position, { code, detail }]) => ({ position, code, detail }))),
  );
}

export function decodePlacement(bytes: Uint8Array): Placement {
  if (bytes.length < COUNT_BYTES) throw malformed('has no count');
  const count = readUint32(bytes, 0);
  const at = columnsOf(count);
  if (bytes.length < at.errors) throw malformed(`is too short for ${count} results`);
  const indexes = new Float64Array(count);
  const duplicates = bytes.subarray(at.duplicates, at.errors);
  for (let i = 0, from = at.indexes; i < count; i++, from += INDEX_BYTES) {
    indexes[i] = readUint32(bytes, from) * WORD + readUint32(bytes, from + 4);
    if (!isCount(indexes[i])) throw malformed('has an index above 2^53');
    if ((duplicates[i] as number) > 1) throw malformed('has a flag that is not 0 or 1');
  }
  const errors = decodeErrors(bytes.subarray(at.errors), count);
  return { ids: bytes.subarray(COUNT_BYTES, at.indexes), indexes, duplicates, errors };
}

function columnsOf(count: number): { indexes: number; duplicates: number; errors: number } {
  const indexes = COUNT_BYTES + count * HASH_BYTES;
  return { indexes, duplicates: indexes + count * INDEX_BYTES, errors: COUNT_BYTES + count * ROW_BYTES };
}

function decodeErrors(tail: Uint8Array, count: number): Map<number, Refusal> {
  const errors = new Map<number, Refusal>();
  if (tail.length === 0) return errors;
  let list: unknown;
  try {
    list = JSON.parse(new TextDecoder().decode(tail));
  } catch {
    throw malformed('has errors that are not JSON');
  }
  if (!Array.isArray(list)) throw malformed('has errors that are not a list');
  for (const item of list as (Record<string, unknown> | null)[]) {
    const { position, code, detail } = item ?? {};
    if (!isCount(position) || position >= count || !isErrorCode(code) || typeof detail !== 'string')
      throw malformed('has a malformed error');
    errors.set(position, { code, detail });
  }
  return errors;
}

function malformed(cause: string): PawlError {
  return new PawlError('invalid', `the placement ${cause}`);
}
