// The scalars of events and states. They are the disk's own, so that no edit of the API can change its format.
import * as Schema from '@effect/schema/Schema';

export const Count = Schema.Int.pipe(Schema.between(0, Number.MAX_SAFE_INTEGER));
export const Hash = Schema.String.pipe(Schema.pattern(/^[0-9a-f]{64}$/));
