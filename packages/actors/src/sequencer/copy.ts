// On a mirror, the sequencer takes the order from a source, and stores no transaction before a signed batch vouches for it.
import { appendIds, formatTlogProof, frameCount, hashAt, hashFrames, HASH_BYTES } from '@pawl/protocol';
import { mustHold, rootOf, sliceFrames, verifyConsistency, verifyTlogProof } from '@pawl/protocol';
import { extendChainHash, parseFrames, toHex, type Batch, type Frames } from '@pawl/protocol';
import type { Clock } from '@pawl/runtime';
import { growTree } from '../batch-maker/audit';
import { batchMaker } from '../batch-maker/model';
import type { Copier } from '../mirror/copying-machine';
import { fork, mustFollowBatch } from '../mirror/forks';
import type { Mirroring } from '../mirror/mirroring';
import { Misbehaviour } from '../mirror/misbehaviour';
import type { MirrorHost } from '../mirror/ports';
import type { SourceApi } from '../mirror/source';
import type { Source } from '../mirror/sources';
import { ChainCreated, type SequencerEvent, type TxsSequenced } from './events';
import type { SequencerState } from './model';
import { place } from './place';
import { RecentIds } from './recent-ids';
import { chainHashAt } from './sequenced-run';

/** What one step takes. A batch that is larger than `bytes` is stored in parts, each under a consistency proof. */
const STEP = { batches: 256, txs: 10_000, bytes: 32 * 1024 * 1024, ms: 10_000 };
const MAX_UNSTORED_BATCHES = 4 * STEP.batches;

interface Copied {
  readonly batches: readonly Batch[];
  readonly events: readonly TxsSequenced[];
}

export function copyTxs(host: MirrorHost, mirroring: Mirroring): Copier<SequencerState, SequencerEvent> {
  const { chain, log, ids: indexes, runs } = host;
  const { key, verifierKey } = host.mirror;
  const turns = host.turns.line();

  /** The last batch that this node has all the transactions of. */
  const parentIn = ({ identity, size }: SequencerState): Batch | null =>
    identity &&
    (mirroring.batches.findLast(({ end }) => end <= size) ?? log.durable.of(batchMaker, chain).latest);
  const hasMoreThan = (parent: Batch | null) => (source: Source) =>
    source.batches > (parent?.number ?? -1) + 1;

  async function copy(api: SourceApi, state: SequencerState, parent: Batch | null): Promise<Copied> {
    const signed: Batch[] = [];
    for (const batch of await api.batches((parent?.number ?? -1) + 1, STEP.batches)) {
      mustFollowBatch(signed.at(-1) ?? parent, batch, key);
      if (signed.push(batch) && batch.end >= state.size + STEP.txs) break;
    }
    const frames = await readBodies(api, state.size, (signed.at(-1) as Batch).end, host.clock);
    const batches = signed.filter(({ end }) => end <= state.size + frameCount(frames));
    const last = batches.at(-1);
    const taken = last ? sliceFrames(frames, 0, Math.max(0, last.end - state.size)) : frames;
    const ids = await hashInTurns(taken);

    // From here on this node's own tables are read, which must hold the step before.
    await log.journal.settled();
    if (last) await mustHaveChainHashes(batches, state, ids);
    else await mustBeginTree(api, signed[0] as Batch, state, ids);
    const { events, duplicate } = await placeAll(state, taken, ids);
    if (duplicate) throw await convict(api, last ?? (signed[0] as Batch), duplicate);
    return { batches, events };
  }

  async function hashInTurns(frames: Frames): Promise<Uint8Array> {
    const ids: Uint8Array[] = [];
    for await (const { start, end } of turns.slices(frameCount(frames)))
      ids.push(hashFrames(sliceFrames(frames, start, end)));
    return Buffer.concat(ids);
  }

  /** By the sequencer's own rule, so that a body which the operator has sequenced twice is found. */
  async function placeAll(
    state: SequencerState,
    frames: Frames,
    ids: Uint8Array,
  ): Promise<{ events: TxsSequenced[]; duplicate: Duplicate | null }> {
    const index = indexes.of(chain);
    const suspects = index.findSuspects(ids);
    const found = await index.find(
      Buffer.concat(suspects.map((at) => ids.subarray(at * HASH_BYTES, (at + 1) * HASH_BYTES))),
    );
    const known = new Map(
      suspects.flatMap((at, i) => (typeof found[i] === 'number' ? [[at, found[i]]] : [])),
    );
    const proposal = {
      lookedUpAt: state.size,
      requests: [{ frames, ids, known, refusals: new Map() }],
      closed: null,
    };
    const { placements, events } = place(proposal, state, new RecentIds(state.size, index.salt));
    const at = placements[0]?.duplicates.indexOf(1) ?? -1;
    const first = placements[0]?.indexes[at];
    return {
      events,
      duplicate: first === undefined ? null : { id: hashAt(ids, at), first, second: state.size + at },
    };
  }

  /** The last batch vouches for the transactions, so an earlier one that does not fit them is the operator's fault. */
  async function mustHaveChainHashes(
    batches: readonly Batch[],
    state: SequencerState,
    ids: Uint8Array,
  ): Promise<void> {
    const last = batches.at(-1) as Batch;
    const idsFrom = (start: number, end = last.end): Uint8Array =>
      ids.subarray((start - state.size) * HASH_BYTES, (end - state.size) * HASH_BYTES);
    let { size, chainHash } = state;
    let misfit: Misbehaviour | undefined;
    for (const header of batches) {
      const isStored = header.end < state.size;
      if (!isStored) [size, chainHash] = [header.end, extendChainHash(chainHash, idsFrom(size, header.end))];
      if (header.chainHash === (isStored ? await chainHashAt(runs.of(chain), header.end) : chainHash))
        continue;
      mustHold(header !== last && !isStored, `its transactions are not those of batch ${header.number}`);
      const exhibit = { kind: 'order', header, batch: last, chainHash, ids: toHex(idsFrom(size)) } as const;
      misfit ??= fork(`batches ${header.number} and ${last.number} are of different transactions`, exhibit);
    }
    if (misfit) throw misfit;
  }

  async function mustBeginTree(
    api: SourceApi,
    batch: Batch,
    state: SequencerState,
    ids: Uint8Array,
  ): Promise<void> {
    const { frontier: stored } = await log.read((view, states) =>
      growTree(view, chain, states.of(batchMaker, chain).frontier, state.size),
    );
    const { frontier } = appendIds(stored, ids);
    const hashes = await api.consistency('txs', frontier.size, batch.end);
    verifyConsistency(
      { size: frontier.size, root: rootOf(frontier) },
      { size: batch.end, root: batch.root },
      hashes,
    );
  }

  async function convict(api: SourceApi, batch: Batch, { id, ...places }: Duplicate): Promise<Misbehaviour> {
    const finding = `the operator has sequenced transaction ${places.first} again, at the index ${places.second}`;
    async function prove(index: number): Promise<string> {
      const hashes = await api.inclusion(index, batch.end).catch(() => {
        throw new Error(`${finding}, and this source withholds the proof`);
      });
      const proof = formatTlogProof({ index, hashes, checkpoint: batch.checkpoint });
      verifyTlogProof(proof, id, key);
      return proof;
    }
    const [first, second] = [await prove(places.first), await prove(places.second)];
    return new Misbehaviour(finding, { kind: 'duplicate', id, first, second });
  }

  return {
    readiness: (state) =>
      mirroring.batches.length >= MAX_UNSTORED_BATCHES
        ? 'idle'
        : mirroring.sources.readiness('txs', hasMoreThan(parentIn(state))),
    async step(state) {
      const parent = parentIn(state);
      const copied = await mirroring.sources.use(
        'txs',
        hasMoreThan(parent),
        ({ api }) => copy(api, state, parent),
        ({ events }) => (events.at(-1)?.end ?? state.size) - state.size,
      );
      if (!copied) return {};
      // A step whose events were lost to a crash has left its batches behind.
      const kept = mirroring.batches.filter(({ number }) => number <= (parent?.number ?? -1));
      mirroring.batches = [...kept, ...copied.batches];
      mirroring.changed();
      const created = state.identity ? [] : [ChainCreated.make({ origin: key.origin, verifierKey })];
      return { events: [...created, ...copied.events] };
    },
  };
}

interface Duplicate {
  readonly id: string;
  readonly first: number;
  readonly second: number;
}

/** The bodies from `start` up to `end`, or as many of them as one step holds. */
async function readBodies(api: SourceApi, start: number, end: number, clock: Clock): Promise<Frames> {
  const pages: Frames[] = [];
  const until = clock.monotonic() + STEP.ms;
  for (let [next, bytes] = [start, 0]; next < end && bytes < STEP.bytes && clock.monotonic() < until;) {
    const page = await api.bodies(next, Math.min(end - next, STEP.txs));
    pages.push(page);
    next += frameCount(page);
    bytes += page.bytes.length;
    // An honest page ends only at its count or at megabytes. Many short ones would be a way to waste time.
    mustHold(
      next === end || frameCount(page) === STEP.txs || page.bytes.length >= STEP.bytes / 32,
      `it withholds transaction ${next}`,
    );
  }
  const [only] = pages;
  return only && pages.length === 1 ? only : parseFrames(Buffer.concat(pages.map(({ bytes }) => bytes)));
}
