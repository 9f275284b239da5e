import { appendIds, canonicalJson, mustHold, rootOf, verifyBatch } from '@pawl/protocol';
import type { Frontier, TileHash } from '@pawl/protocol';
import type { Reader } from '@pawl/runtime';
import type { Audited } from '../definition';
import { mustBeSequenced, mustHaveChainHash } from '../sequencer/audit';
import { readIds } from '../sequencer/projection';
import type { BatchSigned } from './events';
import { batchMaker } from './model';

const IDS_PER_READ = 65_536;

export function auditSignature({ batch }: BatchSigned, audited: Audited): void {
  verifyBatch(batch, audited.verifier(), audited.before.of(batchMaker, audited.chain).latest ?? undefined);
  mustBeSequenced(batch.end, audited);
}

export async function auditTree(
  { batch, frontier, tileHashes }: BatchSigned,
  audited: Audited,
): Promise<void> {
  const { view, chain, before } = audited;
  const name = `batch ${batch.number}`;
  const grown = await growTree(view, chain, before.of(batchMaker, chain).frontier, batch.end);
  mustHold(batch.root === rootOf(grown.frontier), `the root of ${name} is not that of its transactions`);
  mustHold(
    canonicalJson(grown) === canonicalJson({ frontier, tileHashes }),
    `${name} records another tree than its own`,
  );
  await mustHaveChainHash(name, batch, audited);
}

/** Adds a chain's stored ids up to `end` to its tree. */
export async function growTree(
  reader: Reader,
  chain: string,
  frontier: Frontier,
  end: number,
): Promise<{ frontier: Frontier; tileHashes: TileHash[] }> {
  const tileHashes: TileHash[] = [];
  for (let start = frontier.size; start < end; start += IDS_PER_READ) {
    const grown = appendIds(
      frontier,
      await readIds(reader, chain, start, Math.min(end, start + IDS_PER_READ)),
    );
    frontier = grown.frontier;
    tileHashes.push(...grown.tileHashes);
  }
  return { frontier, tileHashes };
}
