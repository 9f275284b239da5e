import type { TrackedChain } from '../head-tracker/model';
import type { Addition, Revision } from '../head-tracker/observations';
import type { StoredHeader } from '../head-tracker/projection';
import type { EvmHeader, EvmReader } from './evm-reader';

export interface FollowingPorts {
  readonly chainId: number;
  readonly startBlock: number | null;
  readonly evm: EvmReader;
  /** What the head-tracker has made durable of this chain. */
  tracked(): TrackedChain | null;
  stored(number: number): Promise<StoredHeader | null>;
  /** These two tell the head-tracker, and resolve once it has made that durable. */
  add(addition: Addition): Promise<unknown>;
  revise(revision: Revision): Promise<unknown>;
  /** The height that the node claims, from which the lag follows. */
  onLatest(number: number): void;
}

/** One task's dealings with the node. */
export interface Session extends FollowingPorts {
  readonly signal: AbortSignal;
}

/** The node contradicts a block that is final here. Nothing can put that right but an operator. */
export class FinalityViolation extends Error {
  override readonly name = 'FinalityViolation';

  constructor(number: number, ours: string, theirs: string) {
    super(
      `block ${number} is finalized as ${ours}, and the RPC now gives ${theirs}. ` +
        'Restart with an RPC that is on the right fork, or follow the new fork from a new data directory',
    );
  }
}

export async function checkChainId({ evm, chainId, signal }: Session): Promise<void> {
  const actual = await evm.chainId(signal);
  if (actual !== chainId) throw new Error(`the RPC serves chain ${actual}, not chain ${chainId}`);
}

export async function requireHeader({ evm, signal }: Session, at: number | 'latest'): Promise<EvmHeader> {
  const header = await evm.header(at, signal);
  if (!header) throw new Error(`the RPC has no block ${at}`);
  if (at !== 'latest' && header.number !== at)
    throw new Error(`the RPC gave block ${header.number} for block ${at}`);
  return header;
}
