import { DamageError } from '@pawl/journal';
import { INJECTED, injected } from '../faults';
import type { Life } from '../life';

/** When each step of I/O ends, and whether it ends at all. */
export interface Io {
  /** Comes before a change to the disk. `weight` makes faults likelier at a step that is rare. */
  change(kind: 'write' | 'sync', what: string, weight?: number): Promise<void>;
  /** Comes after a sync, when the disk has the data and the process does not know. */
  synced(what: string, weight?: number): Promise<void> | void;
  read(what: 'store' | 'segment'): Promise<void> | void;
}

/** A disk that takes no time and never fails. */
export const PERFECT_IO: Io = {
  change: async () => undefined,
  synced: () => undefined,
  read: () => undefined,
};

const SLOW_MS = 150;
/** The rest are answered from memory, which is also far cheaper to simulate. */
const READS_THAT_WAIT = 0.15;

const forEver = (): Promise<void> => new Promise(() => undefined);

/** Each step takes its own time, so I/O ends in another order than it began. */
export function faultyIo(life: Life, onDamage: () => void): Io {
  const { world } = life;
  const { random } = world;

  function dies(where: string, weight: number): boolean {
    if (world.strikes('power loss in a write', where, weight)) life.end('power loss');
    else if (world.strikes('kill in a write', where, weight)) life.end('kill');
    return diesStarting(where);
  }

  function diesStarting(where: string): boolean {
    if (life.alive && life.starting && world.strikes('crash in recovery', where))
      life.end(random.pick(['power loss', 'kill']));
    return !life.alive;
  }

  async function finishRead(what: string, ms: number): Promise<void> {
    await life.wait(ms);
    if (diesStarting(`reading the ${what}`)) return forEver();
    if (world.strikes('failed read', what, 1 / READS_THAT_WAIT)) throw injected(`EIO reading the ${what}`);
    if (what !== 'store' || !world.strikes('damaged read', what, 1 / READS_THAT_WAIT)) return;
    onDamage();
    throw new DamageError(`A ${INJECTED} block fails its checksum`);
  }

  return {
    async change(kind, what, weight = 1) {
      const step = `${kind} of ${what}`;
      await life.wait(random.fraction() * (world.strikes('slow write', step) ? SLOW_MS : 2));
      if (dies(`before the ${step}`, weight)) return forEver();
      if (world.strikes(`failed ${kind}`, what, weight)) throw injected(`EIO in the ${step}`);
    },
    synced: (what, weight = 1) => (dies(`after the sync of ${what}`, weight) ? forEver() : undefined),
    read(what) {
      if (world.strikes('slow read', what)) return finishRead(what, random.fraction() * SLOW_MS);
      if (random.chance(READS_THAT_WAIT)) return finishRead(what, random.fraction() * 2);
      return undefined;
    },
  };
}
