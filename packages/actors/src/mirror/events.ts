import * as Schema from '@effect/schema/Schema';
import { defineEvent } from '@pawl/runtime';

/** The chain is another node's, and this journal holds a copy. */
export const MirrorStarted = defineEvent('MirrorStarted', 1, {});

/** From here on, this node sequences the chain itself. */
export const ChainTakenOver = defineEvent('ChainTakenOver', 1, {});

export const MirrorEvent = Schema.Union(MirrorStarted, ChainTakenOver);
export type MirrorEvent = typeof MirrorEvent.Type;
