import type { States } from '@pawl/runtime';
import { batchMaker } from '../batch-maker/model';
import { storedTxLog } from '../batch-maker/projection';
import { blockLog } from '../block-log/model';
import { storedBlockLog } from '../block-log/projection';
import type { SignedHead } from '../merkle-log/queries';
import type { StoredLog } from '../merkle-log/stored';
import type { LogName } from './events';

export const STORED_LOGS: Readonly<Record<LogName, StoredLog>> = { txs: storedTxLog, blocks: storedBlockLog };

export const LOG_TITLES: Readonly<Record<LogName, string>> = { txs: 'transaction log', blocks: 'block log' };

/** The newest checkpoint that the chain has signed of this log, or null if there is none. */
export function signedHead(states: States, chain: string, log: LogName): SignedHead | null {
  if (log === 'txs') {
    const { latest } = states.of(batchMaker, chain);
    return latest && { size: latest.end, checkpoint: latest.checkpoint };
  }
  const { signedSize: size, checkpoint } = states.of(blockLog, chain);
  return checkpoint === null ? null : { size, checkpoint };
}
