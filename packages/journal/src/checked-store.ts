import { join } from 'node:path';
import { DamageError } from './errors';
import { openWholePart } from './harmed-logs';
import { Layout } from './layout';
import { openRocksStore, suspects } from './rocks-store';
import { scratchPath, withSnapshot } from './scratch';
import type { Store } from './store';
import { lastOffsetOf, readStreams } from './streams';
import { cutOff, findUnfinished, type Cut } from './unfinished';

/**
 * Opens a data directory's store, without what a crash left unfinished, if it reaches the `acknowledged` offset.
 * That is null if the high-water file is lost.
 * It looks read-only first, so a store that is refused keeps all the evidence that a repair needs.
 */
export async function openCheckedStore(
  data: string,
  mode: 'read' | 'write',
  acknowledged: number | null,
): Promise<{ store: Store; cuts: Cut[] }> {
  const path = join(data, Layout.store);
  const unfinished = await findUnfinished(data);
  if (acknowledged === null && unfinished[0])
    throw new DamageError(
      `The end of ${join(path, unfinished[0].name)} is damaged, and may have been acknowledged`,
    );
  // A reader changes nothing in the data directory, and a node must start where it can write nowhere else.
  const preview = mode === 'read' ? scratchPath() : join(data, `${Layout.unfinished}.tmp`);
  const store = await openWholePart(path, unfinished, preview);
  try {
    const last = lastOffsetOf(await withSnapshot(store, readStreams));
    if (last < (acknowledged ?? 0)) {
      throw new DamageError(
        `${path} ends at offset ${last}, but ${Layout.highWater} shows that ${acknowledged} was acknowledged: ` +
          (await suspects(path)),
      );
    }
  } catch (error) {
    await store.close();
    throw error;
  }
  if (mode === 'read') return { store, cuts: [] };
  await store.close();
  const cuts = await cutOff(data, unfinished);
  return { store: await openRocksStore(path, 'write'), cuts };
}
