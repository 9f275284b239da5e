import {
  extendChainHash,
  rootOfLeaves,
  sha256,
  signBlock,
  ZERO_HASH,
  type Consumed,
  type Signer,
} from '@pawl/protocol';
import type { SequencedTxs } from '../sequencer';
import type { StoredContents } from './contents';
import { digestOf, joinMembers, type Digest } from './digest';
import { BlockSealed } from './events';
import type { BlockProducerState, Pending } from './model';

/** A block without results takes next to no memory, and one wait for the disk can let in many blocks' worth. */
const BARE_BLOCKS_AHEAD = 256;

export interface SealingPorts {
  readonly origin: string;
  readonly signer: Signer;
  readonly txs: SequencedTxs;
  /** `readContents`, once all that this actor has recorded is durable. */
  contents(block: Pending): Promise<StoredContents>;
  /** Resolves once the seal of the block with this number is durable. */
  untilSealed(number: number): Promise<unknown>;
}

/**
 * The one way a block closes, after a crash as on any day. It uses only the block's events: no app, clock or
 * config. Ed25519 is deterministic, so the same pending block always gives the same bytes. `runs` is a digest of each
 * of its runs if they were made since this actor started, and otherwise empty.
 */
export async function sealPending(
  { latest, pending }: BlockProducerState,
  ports: SealingPorts,
  runs: readonly Digest[],
): Promise<BlockSealed> {
  if (!pending) throw new Error('no block is pending');
  // So that a slow disk holds up execution, and results do not pile up in memory.
  if (latest) await ports.untilSealed(latest.number - (pending.resultBytes === 0 ? BARE_BLOCKS_AHEAD : 0));
  const digests = runs.length > 0 ? runs : [digestOf(await ports.contents(pending))];
  const diffJson = joinMembers(digests.map(({ members }) => members));
  let chainHash = ZERO_HASH;
  for await (const run of ports.txs.runs(Math.max(0, pending.end - 1), pending.end))
    chainHash = run.chainHash;
  const fields = {
    ...pending,
    parent: latest?.hash ?? ZERO_HASH,
    chainHash,
    receiptsRoot: rootOfLeaves(Buffer.concat(digests.map(({ leaves }) => leaves))),
    stateHash: extendChainHash(latest?.stateHash ?? ZERO_HASH, sha256(diffJson)),
  };
  return BlockSealed.make({
    block: signBlock(ports.origin, fields, ports.signer),
    sources: sourcesOf(digests.flatMap(({ consumed }) => consumed)),
  });
}

function sourcesOf(messages: readonly Consumed[]): BlockSealed['sources'] {
  return [...new Map(messages.map(({ chain, block }) => [`${block} ${chain}`, { chain, block }])).values()];
}
