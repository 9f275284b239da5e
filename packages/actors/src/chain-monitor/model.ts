import * as Schema from '@effect/schema/Schema';
import type { Model } from '@pawl/runtime';

/** It only reports: the head-tracker records what it sees. */
export const chainMonitor: Model<null, never> = {
  kind: 'chain-monitor',
  events: Schema.Never as unknown as Schema.Schema.AnyNoContext,
  state: Schema.Null,
  initial: null,
  evolve: (state) => state,
};
