import * as Schema from '@effect/schema/Schema';
import { defineEvent } from '@pawl/runtime';
import { Count } from '../stored';

export const Position = Schema.Struct({
  number: Count,
  hash: Schema.String,
  /** On a sequenced chain, the first transaction after the block. */
  end: Schema.optionalWith(Count, { exact: true }),
});
export type Position = typeof Position.Type;

export const Positions = Schema.Struct({ unsafe: Position, safe: Position, finalized: Position });
export type Positions = typeof Positions.Type;

export const StoredBlocked = Schema.Struct({
  level: Schema.Literal('unsafe', 'safe', 'finalized'),
  block: Count,
  source: Schema.NullOr(Schema.Struct({ chain: Schema.String, block: Count, logIndex: Count })),
  reason: Schema.String,
});

/** All in lowercase `0x` hex. */
const EvmLog = Schema.Struct({
  origin: Schema.String,
  topics: Schema.Array(Schema.String),
  data: Schema.String,
});
export type EvmLog = typeof EvmLog.Type;

const EvmBlock = Schema.Struct({
  number: Count,
  hash: Schema.String,
  parent: Schema.String,
  /** Unix seconds. */
  timestamp: Count,
  /** A log's place here is its `logIndex`. */
  logs: Schema.Array(EvmLog),
});
export type EvmBlock = typeof EvmBlock.Type;

const chain = Schema.String;

/** All six heads of a sequenced chain start at its block 0. */
export const HeadsStarted = defineEvent('HeadsStarted', 1, { chain, genesis: Position });

/** All six heads of a followed chain start at this block. Its own messages are taken on trust. */
export const ChainAnchored = defineEvent('ChainAnchored', 1, {
  chain,
  chainId: Count,
  block: EvmBlock,
});

/** A child of the local-unsafe head, which it becomes. An empty height shares its commit with the next real block. */
export const BlockObserved = defineEvent('BlockObserved', 1, { chain, block: EvmBlock });

/** A block from before the anchor, since a message points to it. */
export const SourceFetched = defineEvent('SourceFetched', 1, { chain, block: EvmBlock });

/** The blocks after `to` are gone. The `HeadsMoved` of the chains that depended on them share its commit. */
export const ChainRewound = defineEvent('ChainRewound', 1, { chain, to: Position });

/** It names only the heads that moved. */
export const HeadsMoved = defineEvent('HeadsMoved', 1, {
  chain,
  local: Schema.partialWith(Positions, { exact: true }),
  cross: Schema.partialWith(Positions, { exact: true }),
  blocked: Schema.NullOr(StoredBlocked),
});
export type HeadsMoved = typeof HeadsMoved.Type;

export const HeadTrackerEvent = Schema.Union(
  HeadsStarted,
  ChainAnchored,
  BlockObserved,
  SourceFetched,
  ChainRewound,
  HeadsMoved,
);
export type HeadTrackerEvent = typeof HeadTrackerEvent.Type;
