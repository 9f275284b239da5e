import * as Schema from '@effect/schema/Schema';
import { defineEvent } from '@pawl/runtime';

export const IngestPaused = defineEvent('IngestPaused', 1, {});
export const IngestResumed = defineEvent('IngestResumed', 1, {});

export const IngestEvent = Schema.Union(IngestPaused, IngestResumed);
export type IngestEvent = typeof IngestEvent.Type;
