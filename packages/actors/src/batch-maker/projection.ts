import { leafHashes, splitHashes, type Batch } from '@pawl/protocol';
import { defineTable, type Write } from '@pawl/runtime';
import { HeaderTables } from '../header-tables';
import { StoredLog } from '../merkle-log/stored';
import { readIds } from '../sequencer/projection';
import type { BatchSigned } from './events';

const batches = defineTable('a', 'Number → the batch as JSON');
const batchesByEnd = defineTable('A', "A batch's end → its number");

export const signedBatches = new HeaderTables<Batch>('batch', batches, batchesByEnd);
export const storedTxLog = new StoredLog('t', {
  entries: async (...range) => splitHashes(await readIds(...range)),
  leaves: async (...range) => leafHashes(await readIds(...range)),
});
export const TABLES = [batches, batchesByEnd, storedTxLog.table];

export function projectBatch(chain: string, { batch, tileHashes }: BatchSigned): Write[] {
  return [...signedBatches.project(chain, batch), ...storedTxLog.project(chain, tileHashes)];
}
