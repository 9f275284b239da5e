import * as Schema from '@effect/schema/Schema';
import { EMPTY_ROOT, type TreeHead } from '@pawl/protocol';
import { defineModel } from '@pawl/runtime';
import { CheckpointCosigned, COSIGNED_HEAD } from './events';

const WitnessState = Schema.Struct({
  /** The newest head of each log that was ever cosigned. A log stays here even if the config drops it. */
  logs: Schema.Array(Schema.Struct(COSIGNED_HEAD)),
});
export type WitnessState = typeof WitnessState.Type;

export const witness = defineModel<WitnessState, CheckpointCosigned>({
  kind: 'witness',
  events: CheckpointCosigned,
  state: WitnessState,
  initial: { logs: [] },
  evolve(state, { origin, size, root }) {
    const before = cosignedHead(state, origin).size;
    if (size <= before) throw new Error(`size ${size} of ${origin} does not follow size ${before}`);
    return { logs: [...state.logs.filter((log) => log.origin !== origin), { origin, size, root }] };
  },
  isSigned: () => true,
});

/** The empty tree, for a log that was never cosigned. */
export function cosignedHead({ logs }: WitnessState, origin: string): TreeHead {
  return logs.find((log) => log.origin === origin) ?? { size: 0, root: EMPTY_ROOT };
}
