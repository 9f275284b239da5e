import type { Heads } from '@pawl/protocol';

export const LEVELS = ['unsafe', 'safe', 'finalized'] as const;
export type Level = (typeof LEVELS)[number];

const NAMES = { unsafe: 'Unsafe', safe: 'Safe', finalized: 'Finalized' } as const;

export function numbersAt(heads: Heads, level: Level): Record<'local' | 'cross', number | undefined> {
  return { local: heads[`local${NAMES[level]}`]?.number, cross: heads[`cross${NAMES[level]}`]?.number };
}

/** The highest cross level that a block has reached. */
export function levelOf(heads: Heads | undefined, block: number): Level | 'unchecked' {
  return LEVELS.findLast((level) => heads && block <= (numbersAt(heads, level).cross ?? -1)) ?? 'unchecked';
}
