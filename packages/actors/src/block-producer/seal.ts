import {
  extendChainHash,
  merkleRoot,
  sha256,
  signBlock,
  ZERO_HASH,
  type Consumed,
  type Signer,
} from '@pawl/protocol';
import type { SequencedTxs } from '../sequencer';
import type { StoredContents } from './contents';
import { BlockSealed } from './events';
import type { BlockProducerState, Pending } from './model';

export interface SealingPorts {
  readonly origin: string;
  readonly signer: Signer;
  readonly txs: SequencedTxs;
  /** `readContents`, once all that this actor has recorded is durable. */
  contents(block: Pending): Promise<StoredContents>;
}

/**
 * The one way a block closes, after a crash as on any day. It uses only what is stored: no app, clock or config.
 * Ed25519 is deterministic, so the same pending block always gives the same bytes.
 */
export async function sealPending(
  { latest, pending }: BlockProducerState,
  ports: SealingPorts,
): Promise<BlockSealed> {
  if (!pending) throw new Error('no block is pending');
  const { results, consumed, diff } = await ports.contents(pending);
  let chainHash = ZERO_HASH;
  for await (const run of ports.txs.runs(Math.max(0, pending.end - 1), pending.end))
    chainHash = run.chainHash;
  const fields = {
    ...pending,
    parent: latest?.hash ?? ZERO_HASH,
    chainHash,
    receiptsRoot: merkleRoot(results.map(({ receiptJson }) => receiptJson)),
    stateHash: extendChainHash(latest?.stateHash ?? ZERO_HASH, sha256(diffJson(diff))),
  };
  return BlockSealed.make({
    block: signBlock(ports.origin, fields, ports.signer),
    sources: sourcesOf(consumed),
  });
}

/** Canonical, since the values are stored so and the default sort is RFC 8785's. */
export function diffJson(diff: StoredContents['diff']): string {
  const members = [...diff.keys()].sort().map((key) => `${JSON.stringify(key)}:${diff.get(key)}`);
  return `{${members.join()}}`;
}

function sourcesOf(messages: readonly Consumed[]): BlockSealed['sources'] {
  return [...new Map(messages.map(({ chain, block }) => [`${block} ${chain}`, { chain, block }])).values()];
}
