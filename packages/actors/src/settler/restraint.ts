import { PawlError } from '@pawl/protocol';
import type { Logger } from '@pawl/runtime';

/** Why a chain's settlement is not as this node's config says. */
export interface Restraint {
  readonly reason: string;
  /** The longer delay with which `local` settlement goes on. Null if the heads stay where they are. */
  readonly finalizeAfterMs: number | null;
}

/**
 * In a cluster, any member's config may come to decide what is final, and finality cannot be taken back. So a
 * config that could finalize sooner than the cluster did takes effect only once an operator confirms it.
 */
export interface SettlementGuard {
  restraintOn(chain: string): Restraint | null;
  /** Resolves once later leaders will know too. From then on the chain has no restraint. */
  confirm(chain: string): Promise<void>;
}

interface Guarded {
  readonly chain: string;
  readonly settlementGuard?: SettlementGuard;
  readonly logger: Logger;
}

/** False if there was no restraint. The operator names the kind, in case another node has come to lead meanwhile. */
export async function liftRestraint(
  { chain, settlementGuard, logger }: Guarded,
  own: string,
  named: string,
): Promise<boolean> {
  if (named !== own)
    throw new PawlError(
      'conflict',
      `"${chain}" has ${own} settlement in this node's config, so only that can be confirmed`,
    );
  if (!settlementGuard?.restraintOn(chain)) return false;
  await settlementGuard.confirm(chain);
  logger.warn('A change of settlement is confirmed', { chain, kind: own });
  return true;
}
