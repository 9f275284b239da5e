import {
  extendChainHash,
  frameCount,
  hashFrames,
  mustHold,
  parseFrames,
  parseVerifierKey,
  ZERO_HASH,
} from '@pawl/protocol';
import type { Audited } from '../definition';
import type { SequencerEvent, TxsSequenced } from './events';
import { sequencer } from './model';
import { locateRuns } from './projection';
import { SequencedRun } from './sequenced-run';

export function auditSequencing(event: SequencerEvent): void {
  if (event.type === 'TxsSequenced') return checkRun(event);
  mustHold(parseVerifierKey(event.verifierKey).origin === event.origin, 'its key is of another origin');
}

export function mustBeSequenced(end: number, { before, chain }: Audited): void {
  mustHold(end <= before.of(sequencer, chain).size, 'it covers what is not sequenced');
}

/** Rejects unless a batch or block has the chain hash of the transactions below its end. */
export async function mustHaveChainHash(
  name: string,
  { end, chainHash }: { readonly end: number; readonly chainHash: string },
  { catalog, view, chain }: Audited,
): Promise<void> {
  let expected = ZERO_HASH;
  for await (const { offset } of locateRuns(view, chain, Math.max(0, end - 1), end)) {
    const [event] = (await catalog.events<TxsSequenced>(view, chain, [offset])) as [TxsSequenced];
    expected = new SequencedRun(event).slice(event.start, end).chainHash;
  }
  mustHold(chainHash === expected, `the chain hash of ${name} is not that of its transactions`);
}

function checkRun({ start, end, ids, bodies, fromChainHash, chainHash }: TxsSequenced): void {
  const frames = parseFrames(bodies);
  mustHold(
    frameCount(frames) === end - start,
    `it has ${frameCount(frames)} bodies for ${end - start} places`,
  );
  const actual = hashFrames(frames);
  if (Buffer.compare(actual, ids) !== 0) {
    const at = actual.findIndex((byte, i) => byte !== ids[i]);
    mustHold(
      false,
      `the body of transaction ${start + Math.max(0, Math.floor(at / 32))} does not match its id`,
    );
  }
  mustHold(extendChainHash(fromChainHash, ids) === chainHash, 'its chain hash does not follow from its ids');
}
