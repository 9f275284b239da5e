import {
  extendChainHash,
  rootOfLeaves,
  sha256,
  signBlock,
  ZERO_HASH,
  type Consumed,
  type Signer,
} from '@pawl/protocol';
import type { Line } from '@pawl/runtime';
import { chainHashAt, type SequencedTxs } from '../sequencer/sequenced-run';
import { BlockSealed, type TxsExecuted } from './events';
import type { BlockProducerState, Pending } from './model';
import { joinMembers, type HashedPart, type Part } from './parts';

/** A signature takes about as long as hashing this many transactions. */
const SIGNATURE_ITEMS = 128;

/** What the pending block holds. */
export interface PendingParts {
  /** Takes the results of each run, as they are recorded. */
  add(run: Pick<TxsExecuted, 'start' | 'end'>, part: Part): void;
  take(block: Pending): Promise<readonly HashedPart[]>;
}

export interface SealingPorts {
  readonly origin: string;
  readonly signer: Signer;
  readonly txs: SequencedTxs;
  readonly parts: PendingParts;
  readonly turns: Line;
}

/**
 * The one way a block closes, after a crash as on any day. It uses only the block's events: no app, clock or
 * config. Ed25519 is deterministic, so the same pending block always gives the same bytes.
 */
export async function sealPending(
  { latest, pending }: BlockProducerState,
  ports: SealingPorts,
): Promise<BlockSealed> {
  if (!pending) throw new Error('no block is pending');
  const parts = await ports.parts.take(pending);
  await ports.turns.take({ items: SIGNATURE_ITEMS, bytes: pending.resultBytes });
  const diffJson = joinMembers(parts.map(({ members }) => members));
  const chainHash = await chainHashAt(ports.txs, pending.end);
  const fields = {
    ...pending,
    parent: latest?.hash ?? ZERO_HASH,
    chainHash,
    receiptsRoot: rootOfLeaves(Buffer.concat(parts.map(({ leaves }) => leaves))),
    stateHash: extendChainHash(latest?.stateHash ?? ZERO_HASH, sha256(diffJson)),
  };
  return BlockSealed.make({
    block: signBlock(ports.origin, fields, ports.signer),
    sources: sourcesOf(parts.flatMap(({ consumed }) => consumed)),
  });
}

export function sourcesOf(messages: readonly Consumed[]): BlockSealed['sources'] {
  return [...new Map(messages.map(({ chain, block }) => [`${block} ${chain}`, { chain, block }])).values()];
}
