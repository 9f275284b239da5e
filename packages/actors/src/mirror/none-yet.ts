import { PawlError } from '@pawl/protocol';
import type { Core } from '../core';

/** The error for a chain without a batch or a block. On a new mirror that passes, so a client retries or asks another node. */
export function noneYet({ config }: Core, chain: string, what: 'batches' | 'blocks'): PawlError {
  return config.chains[chain]?.mirror
    ? new PawlError('unavailable', `this mirror has copied no ${what} of "${chain}" yet`)
    : new PawlError('not_found', `"${chain}" has no ${what}`);
}
