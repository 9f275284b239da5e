import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Pawl } from './pawl';

/** Longer than the store takes to notice a lull, in which it compacts. */
const STILL_MS = 6000;

/** How many segments the pruner has yet to write. */
export async function prunerLag(pawl: Pawl): Promise<number> {
  const { actors } = await pawl.client().node.status();
  return actors.find(({ actor }) => actor === 'pruner')?.lag ?? NaN;
}

/** Resolves, with how many are archived, once the pruner and the store's size have been still for a while. */
export async function untilPruned(pawl: Pawl): Promise<number> {
  const client = pawl.client();
  await client.submit('the last', { wait: 'finalized' });
  for (let before = ''; ; await sleep(STILL_MS)) {
    const { chains, actors } = await client.node.status();
    const archivedTo = chains[0]?.archivedTo ?? 0;
    const { state, error } = actors.find(({ actor }) => actor === 'pruner') ?? {};
    if (error) throw new Error(error);
    const now = `${archivedTo} ${bytesIn(join(pawl.data, 'journal'))}`;
    if (now === before && (state === 'idle' || state === 'short')) return archivedTo;
    before = now;
  }
}

export function bytesIn(directory: string): number {
  const sizes = readdirSync(directory).map(
    (name) => statSync(join(directory, name), { throwIfNoEntry: false })?.size ?? 0,
  );
  return sizes.reduce((sum, size) => sum + size, 0);
}
