import { HASH_BYTES } from './digest';
import { isCount, toHex, toUtf8, viewOf } from './encoding';
import { isErrorCode, PawlError } from './errors';
import type { ItemError, Refusal, SubmitResult } from './wire/txs';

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
  indexes.forEach((index, i) => {
    const error = errors.get(i);
    const id = hex.slice(2 * HASH_BYTES * i, 2 * HASH_BYTES * (i + 1));
    results.push(error ? { error } : { index, id, duplicate: duplicates[i] === 1 });
  });
  return results;
}

/** The count, the ids, the indexes, the duplicate flags, and then any errors as JSON. */
export function encodePlacement({ ids, indexes, duplicates, errors }: Placement): Uint8Array {
  const count = indexes.length;
  const refusals = Array.from(errors, ([position, { code, detail }]) => ({ position, code, detail }));
  const tail = toUtf8(refusals.length > 0 ? JSON.stringify(refusals) : '');
  const at = columnsOf(count);
  const bytes = new Uint8Array(at.errors + tail.length);
  const view = viewOf(bytes);
  view.setUint32(0, count);
  bytes.set(ids, COUNT_BYTES);
  indexes.forEach((index, i) => {
    if (errors.has(i)) return;
    view.setUint32(at.indexes + i * INDEX_BYTES, Math.floor(index / WORD));
    view.setUint32(at.indexes + i * INDEX_BYTES + 4, index % WORD);
  });
  bytes.set(duplicates, at.duplicates);
  bytes.set(tail, at.errors);
  return bytes;
}

export function decodePlacement(bytes: Uint8Array): Placement {
  const view = viewOf(bytes);
  if (bytes.length < COUNT_BYTES) throw malformed('has no count');
  const count = view.getUint32(0);
  const at = columnsOf(count);
  if (bytes.length < at.errors) throw malformed(`is too short for ${count} results`);
  const indexes = new Float64Array(count);
  for (let i = 0, from = at.indexes; i < count; i++, from += INDEX_BYTES)
    indexes[i] = view.getUint32(from) * WORD + view.getUint32(from + 4);
  if (!indexes.every(isCount)) throw malformed('has an index above 2^53');
  const duplicates = bytes.subarray(at.duplicates, at.errors);
  if (duplicates.some((flag) => flag > 1)) throw malformed('has a flag that is not 0 or 1');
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
