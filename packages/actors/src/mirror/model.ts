import * as Schema from '@effect/schema/Schema';
import { defineModel } from '@pawl/runtime';
import { MirrorEvent } from './events';

const MirrorState = Schema.Struct({ isCopy: Schema.Boolean });
export type MirrorState = typeof MirrorState.Type;

export const mirror = defineModel<MirrorState, MirrorEvent>({
  kind: 'mirror',
  events: MirrorEvent,
  state: MirrorState,
  initial: { isCopy: false },
  evolve: (_, { type }) => ({ isCopy: type === 'MirrorStarted' }),
});
