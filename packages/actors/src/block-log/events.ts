import * as Schema from '@effect/schema/Schema';
import { encodeBlockLogEntry, hashAt, hashCount } from '@pawl/protocol';
import { Bytes, defineEvent } from '@pawl/runtime';
import { GROWTH } from '../merkle-log/stored';
import { Count, Hash } from '../stored';

const ENTRIES = {
  /** The number of the first block. */
  start: Count,
  blockHashes: Bytes,
  /** The state root after the last of these blocks. The others have none. */
  stateRoot: Schema.NullOr(Hash),
  ...GROWTH,
};

/** Which entries get a root depends on timing, so the event holds them whole, and nothing derives them again. */
export const BlocksLogged = defineEvent('BlocksLogged', 1, { ...ENTRIES, checkpoint: Schema.String });
export type BlocksLogged = typeof BlocksLogged.Type;

/**
 * A mirror has copied and checked these entries. The public API has only a log's latest checkpoint, so a mirror that is
 * far behind stores entries before it reaches one, and serves them only from then on.
 */
export const EntriesCopied = defineEvent('EntriesCopied', 1, {
  ...ENTRIES,
  checkpoint: Schema.NullOr(Schema.String),
});

export const BlockLogEvent = Schema.Union(BlocksLogged, EntriesCopied);
export type BlockLogEvent = typeof BlockLogEvent.Type;

export function entriesOf({
  blockHashes,
  stateRoot,
}: Pick<BlocksLogged, 'blockHashes' | 'stateRoot'>): Uint8Array[] {
  const count = hashCount(blockHashes);
  return Array.from({ length: count }, (_, i) =>
    encodeBlockLogEntry({ blockHash: hashAt(blockHashes, i), stateRoot: i === count - 1 ? stateRoot : null }),
  );
}
