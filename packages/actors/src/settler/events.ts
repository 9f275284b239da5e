import * as Schema from '@effect/schema/Schema';
import { defineEvent } from '@pawl/runtime';
import { Count, Hash } from '../stored';

/** A sealed block of this chain. `end` is the first index after it. */
export const SettledBlock = Schema.Struct({ number: Count, hash: Hash, end: Count });
export type SettledBlock = typeof SettledBlock.Type;

export const Hex = Schema.String.pipe(Schema.pattern(/^0x[0-9a-f]*$/));
const Wei = Schema.String.pipe(Schema.pattern(/^\d+$/));

/** One signed transaction. A post that is priced again has several, all with its nonce. */
export const Attempt = Schema.Struct({
  hash: Hex,
  /** Exactly what is sent. */
  raw: Hex,
  maxFee: Wei,
  tip: Wei,
  /** The time, and the settlement chain's height, when it was signed. */
  time: Count,
  height: Count,
});
export type Attempt = typeof Attempt.Type;

/** Where a post stands on the settlement chain. */
export const Inclusion = Schema.Struct({ txHash: Hex, height: Count, blockHash: Hex });
export type Inclusion = typeof Inclusion.Type;

/** A call of a settlement contract. It takes the block log from size `from` to the end of the post's block. */
export const ContractCall = Schema.Struct({
  contract: Hex,
  from: Count,
  /** The block log's root with the post's block as its last entry. */
  root: Hash,
  /** The gas limit of the first attempt. */
  gas: Count,
});
export type ContractCall = typeof ContractCall.Type;

/** The only event that moves the heads. `safe` may fall as far as `finalized`, which never does. */
export const BlocksSettled = defineEvent('BlocksSettled', 1, { safe: SettledBlock, finalized: SettledBlock });
export type BlocksSettled = typeof BlocksSettled.Type;

/** For `local`: everything up to this block is final by the deadline. */
export const FinalityScheduled = defineEvent('FinalityScheduled', 1, {
  block: SettledBlock,
  deadline: Count,
});

/** Posts go from this account on this chain. Those of an earlier account are followed no further. */
export const AccountChosen = defineEvent('AccountChosen', 1, { chainId: Count, address: Hex });

/** Durable before it is sent. */
export const PostSigned = defineEvent('PostSigned', 1, {
  nonce: Count,
  block: SettledBlock,
  checkpoint: Schema.String,
  attempt: Attempt,
});

/** The same, for a post to a settlement contract. */
export const ContractPostSigned = defineEvent('ContractPostSigned', 1, {
  nonce: Count,
  block: SettledBlock,
  call: ContractCall,
  attempt: Attempt,
});

/** Durable before it is sent. */
export const PostRepriced = defineEvent('PostRepriced', 1, { nonce: Count, attempt: Attempt });

export const PostIncluded = defineEvent('PostIncluded', 1, { nonce: Count, inclusion: Inclusion });

/** The post was mined, and its contract did not take it. It has spent its nonce, and settles nothing. */
export const PostFailed = defineEvent('PostFailed', 1, { nonce: Count, inclusion: Inclusion });

/** A reorganisation took the post's block away. */
export const PostDropped = defineEvent('PostDropped', 1, { nonce: Count });

/** Its block is final on the settlement chain, and so is every nonce up to its own. */
export const PostFinalized = defineEvent('PostFinalized', 1, { nonce: Count });

export const SettlerEvent = Schema.Union(
  BlocksSettled,
  FinalityScheduled,
  AccountChosen,
  PostSigned,
  ContractPostSigned,
  PostRepriced,
  PostIncluded,
  PostFailed,
  PostDropped,
  PostFinalized,
);
export type SettlerEvent = typeof SettlerEvent.Type;
