import * as Schema from '@effect/schema/Schema';
import { defineModel } from '@pawl/runtime';
import { IngestEvent } from './events';

const IngestState = Schema.Struct({ paused: Schema.Boolean });
export type IngestState = typeof IngestState.Type;

export const ingest = defineModel<IngestState, IngestEvent>({
  kind: 'ingest',
  events: IngestEvent,
  state: IngestState,
  initial: { paused: false },
  evolve: (_, event) => ({ paused: event.type === 'IngestPaused' }),
});
