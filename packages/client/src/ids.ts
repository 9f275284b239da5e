// A node keeps every id when the bodies go to cold storage, so the order can be checked without them.
import { extendChainHash, HASH_BYTES, mustHold, TILE_WIDTH, tileWidth } from '@pawl/protocol';
import type { Batch } from '@pawl/protocol';
import { readTile, TX_LOG } from './logs';
import { readBatch } from './pages';
import type { Session } from './session';

/** In an entry bundle, each id follows its length. */
const LENGTH_BYTES = 2;
const ENTRY_BYTES = LENGTH_BYTES + HASH_BYTES;

/** The packed ids from `start` up to `end`, which must be in batches, a tile at a time. They are the node's word. */
export async function* readIds(
  session: Session,
  start: number,
  end: number,
  signal: AbortSignal | undefined,
): AsyncGenerator<Uint8Array> {
  for (let next = start; next < end;) {
    const [index, skipped] = [Math.floor(next / TILE_WIDTH), next % TILE_WIDTH];
    const width = tileWidth('entries', index, end);
    const bundle = await readTile(session, TX_LOG, { level: 'entries', index, width }, signal);
    mustHold(bundle.length === width * ENTRY_BYTES, `the node sent a malformed bundle of ids from ${next}`);
    const ids = new Uint8Array((width - skipped) * HASH_BYTES);
    for (let i = skipped; i < width; i++)
      ids.set(
        bundle.subarray(i * ENTRY_BYTES + LENGTH_BYTES, (i + 1) * ENTRY_BYTES),
        (i - skipped) * HASH_BYTES,
      );
    next += width - skipped;
    yield ids;
  }
}

/** The chain hash of the transactions below `index`, from the last batch among them and the ids that follow it. */
export async function chainHashBelow(
  session: Session,
  index: number,
  signal: AbortSignal | undefined,
): Promise<string> {
  const batch = await lastBatchBelow(session, index, signal);
  let { chainHash } = batch;
  for await (const ids of readIds(session, batch.end, index, signal))
    chainHash = extendChainHash(chainHash, ids);
  return chainHash;
}

async function lastBatchBelow(
  session: Session,
  index: number,
  signal: AbortSignal | undefined,
): Promise<Batch> {
  let low = await readBatch(session, 0, { signal });
  for (let high = (await readBatch(session, 'latest', { signal })).number; low.number < high;) {
    const middle = await readBatch(session, Math.ceil((low.number + high) / 2), { signal });
    if (middle.end <= index) low = middle;
    else high = middle.number - 1;
  }
  return low;
}
