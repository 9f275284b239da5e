import type { Layout } from './configs';
import { createStage } from './stage';

/** What only some runs of one node have. */
export const FEATURES = {
  hooks: ({ hasHooks }: Layout) => hasHooks,
  mempool: ({ hasMempool }: Layout) => hasMempool,
  followed: ({ followed }: Layout) => followed.length > 0,
};
export type Feature = keyof typeof FEATURES;

/** Tells without running the seed. */
export function hasFeatures(seed: number, features: readonly Feature[]): boolean {
  const { layout } = createStage(seed);
  return features.every((feature) => FEATURES[feature](layout));
}
