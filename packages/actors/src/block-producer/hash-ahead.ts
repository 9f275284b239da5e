import type { Line, View } from '@pawl/runtime';
import type { Core } from '../core';
import { readOwnWrites } from './app-storage';
import { readContents } from './contents';
import { hashPart, type HashedPart, type Part } from './parts';
import { lastSealed } from './queries';
import type { PendingParts } from './seal';

/** A block without results takes next to no memory, and one wait for the disk can let in many blocks' worth. */
const BARE_BLOCKS_AHEAD = 256;

/**
 * Hashes each part of the pending block while the app works on the next, so that sealing has little left to do.
 * A block that was begun before this process is read back from the journal.
 */
export function hashingAhead(core: Core, chain: string, turns: Line): PendingParts {
  const { log, clock, watcher } = core;
  let kept: { readonly start: number; readonly end: number; part: Part | HashedPart }[] = [];
  const hashed = (each: (typeof kept)[number]): HashedPart =>
    'leaves' in each.part ? each.part : (each.part = hashPart(each.part));

  return {
    add({ start, end }, part) {
      const added = { start, end, part };
      // What starts here or later was never recorded: its step crashed.
      kept = [...kept.filter((each) => each.start < start), added];
      const items = part.results.length;
      if (items > 0)
        (clock.defer ?? queueMicrotask)(() => void turns.take({ items }).then(() => hashed(added)));
    },
    async take(block) {
      const parts = kept.filter(({ start, end }) => start >= block.start && end <= block.end);
      kept = [];
      // So that a slow disk holds up execution, and results do not pile up in memory.
      const mustBeSealed = block.number - 1 - (block.resultBytes === 0 ? BARE_BLOCKS_AHEAD : 0);
      await watcher.until(chain, (states) => lastSealed(states, chain) >= mustBeSealed);
      const covered = parts.reduce((txs, { start, end }) => txs + end - start, 0);
      if (parts.length > 0 && covered === block.end - block.start) return parts.map(hashed);
      const stored = (view: View): Promise<Part> =>
        readContents({ catalog: log.catalog, view, chain }, block);
      return [hashPart(await readOwnWrites(core, chain, stored))];
    },
  };
}
