import { appendIds, rootOf, signBatch, ZERO_HASH, type Signer, type TileHash } from '@pawl/protocol';
import type { Line } from '@pawl/runtime';
import type { SequencedRun, SequencedTxs } from '../sequencer/sequenced-run';
import { BatchSigned } from './events';
import type { BatchMakerState } from './model';

/** The tree grows fastest by many leaves at a time. Ids keep their events alive, and other chains wait, so not by too many. */
const IDS_AT_ONCE = 2048;
const RUNS_AT_ONCE = 128;

export interface SigningPorts {
  readonly origin: string;
  readonly signer: Signer;
  readonly txs: SequencedTxs;
  readonly maxTxs: number;
  readonly turns: Line;
  now(): number;
  /** Resolves when the batch with this number may be signed. */
  pace(number: number, isFull: boolean): Promise<void>;
}

/** Batch 0 is empty. Each later one takes what is unbatched, up to the limit, however large the backlog. */
export async function signNextBatch(
  { latest, frontier }: BatchMakerState,
  ports: SigningPorts,
): Promise<BatchSigned> {
  const start = frontier.size;
  const number = latest ? latest.number + 1 : 0;
  await ports.pace(number, ports.txs.size() - start >= ports.maxTxs);
  const end = (): number => (latest ? Math.min(ports.txs.size(), start + ports.maxTxs) : 0);
  const tileHashes: TileHash[] = [];
  let lastRun: SequencedRun | undefined;
  let gathered: Uint8Array[] = [];
  const read = (): number => lastRun?.end ?? start;
  function hashGathered(): void {
    const grown = appendIds(frontier, Buffer.concat(gathered));
    frontier = grown.frontier;
    tileHashes.push(...grown.tileHashes);
    gathered = [];
  }
  // It takes in what became durable during a read or a wait too. Streams rely on that: a batch that is not full
  // never ends below what they could already show.
  while (read() < end()) {
    for await (lastRun of ports.txs.runs(read(), end())) {
      gathered.push(lastRun.ids);
      const items = read() - frontier.size;
      if (items < IDS_AT_ONCE && gathered.length < RUNS_AT_ONCE) continue;
      await ports.turns.take({ items });
      hashGathered();
    }
  }
  hashGathered();
  const fields = {
    number,
    start,
    end: frontier.size,
    timestamp: Math.max(ports.now(), latest?.timestamp ?? 0),
    parent: latest?.hash ?? ZERO_HASH,
    chainHash: lastRun?.chainHash ?? ZERO_HASH,
    root: rootOf(frontier),
  };
  return BatchSigned.make({ batch: signBatch(ports.origin, fields, ports.signer), frontier, tileHashes });
}
