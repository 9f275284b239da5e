/** From the weakest to the strongest. */
export const LEVELS = ['unsafe', 'safe', 'finalized'] as const;
export type Level = (typeof LEVELS)[number];

export type ByLevel<T> = Readonly<Record<Level, T>>;

export function byLevel<T>(valueAt: (level: Level) => T): ByLevel<T> {
  return { unsafe: valueAt('unsafe'), safe: valueAt('safe'), finalized: valueAt('finalized') };
}
