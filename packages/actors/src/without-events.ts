import * as Schema from '@effect/schema/Schema';
import type { Model } from '@pawl/runtime';

/** For an actor that records no events, since all that it must remember is another actor's to record. */
export function withoutEvents(kind: string): Model<null, never> {
  return {
    kind,
    events: Schema.Never as unknown as Schema.Schema.AnyNoContext,
    state: Schema.Null,
    initial: null,
    evolve: (state) => state,
  };
}
