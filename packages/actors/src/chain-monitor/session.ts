import type { TrackedChain } from '../head-tracker/model';
import type { Addition, Revision } from '../head-tracker/observations';
import type { StoredHeader } from '../head-tracker/projection';
import type { Keccak256 } from '../head-tracker/validity';
import type { EvmHeader, EvmReader } from './evm-reader';
import type { Timers } from './sleep';

export interface FollowingPorts {
  readonly chainId: number;
  readonly startBlock: number | null;
  /** The depth at which a block is final. Null leaves that to the node's tags. */
  readonly confirmations: number | null;
  /** Why a cluster holds the safe and finalized heads where they are, if it does. */
  restraint(): string | null;
  readonly evm: EvmReader;
  readonly clock: Timers;
  readonly keccak256: Keccak256;
  /** What the head-tracker has made durable of this chain. */
  tracked(): TrackedChain | null;
  /** Null for a height past the tip, and for one before the anchor that nothing has asked for. */
  stored(height: number): Promise<StoredHeader | null>;
  /** The last block at or below a height between the anchor and the tip. */
  storedUpTo(height: number): Promise<StoredHeader>;
  /** The first that is stored from a height before the anchor on. */
  storedFrom(height: number): Promise<StoredHeader>;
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

/** Calls that are still on their way when `work` ends are given up, since they would only use up a provider's quota. */
export async function inSession<T>(
  ports: FollowingPorts,
  signal: AbortSignal,
  work: (session: Session) => Promise<T>,
): Promise<T> {
  const ended = new AbortController();
  const end = (): void => ended.abort();
  signal.addEventListener('abort', end);
  return work({ ...ports, signal: ended.signal }).finally(end);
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

export async function latestHeader({ evm, signal }: Session): Promise<EvmHeader> {
  const header = await evm.header('latest', signal);
  if (!header) throw new Error('the RPC has no latest block');
  return header;
}
