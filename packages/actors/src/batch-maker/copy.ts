// On a mirror, the batch-maker stores the operator's batches, once the sequencer has stored their transactions.
import { appendIds, rootOf, toHex, type Batch, type Frontier } from '@pawl/protocol';
import type { Copier } from '../mirror/copying-machine';
import type { Mirroring } from '../mirror/mirroring';
import { Misbehaviour } from '../mirror/misbehaviour';
import type { MirrorHost } from '../mirror/ports';
import { sequencer } from '../sequencer/model';
import { readIds } from '../sequencer/projection';
import { BatchSigned, type BatchMakerEvent } from './events';
import { batchMaker, type BatchMakerState } from './model';

export function copyBatches(
  host: MirrorHost,
  mirroring: Mirroring,
): Copier<BatchMakerState, BatchMakerEvent> {
  const { chain, log } = host;
  const turns = host.turns.line();

  function next({ latest }: BatchMakerState): Batch | undefined {
    const stored = log.durable.of(batchMaker, chain).latest?.number ?? -1;
    while ((mirroring.batches[0]?.number ?? Infinity) <= stored) mirroring.batches.shift();
    const { identity, size } = log.durable.of(sequencer, chain);
    const batch = mirroring.batches.find(({ number }) => number === (latest?.number ?? -1) + 1);
    return identity && batch && batch.end <= size ? batch : undefined;
  }

  async function store(batch: Batch, parent: Batch | null, frontier: Frontier): Promise<BatchSigned> {
    const ids = await log.read((view) => readIds(view, chain, batch.start, batch.end));
    await turns.take({ items: batch.end - batch.start });
    const growth = appendIds(frontier, ids);
    if (!parent || rootOf(growth.frontier) === batch.root) return BatchSigned.make({ batch, ...growth });
    throw new Misbehaviour(`the root of batch ${batch.number} is not that of its transactions`, {
      kind: 'tree',
      parent,
      batch,
      frontier,
      ids: toHex(ids),
    });
  }

  return {
    readiness: (state) => (next(state) ? 'ready' : 'idle'),
    async step(state) {
      const batch = next(state);
      return { events: batch && [await store(batch, state.latest, state.frontier)] };
    },
  };
}
