import { frameBody, frameCount, frameLength, HASH_BYTES, hashFrames } from '@pawl/protocol';
import type { Frames, Refusal } from '@pawl/protocol';
import { ID_WORDS, wordsOf, type Run, type Screened } from '../sequencer';

export interface ScreenPorts {
  readonly maxTxBytes: number;
  /** The chain's durable size. A look-up made after this call sees at least that many transactions. */
  size(): number;
  /** False only for an id that is certainly new. It must be asked of every id that may be sequenced. */
  mayBeKnown(idWords: Int32Array, at: number): boolean;
  /** The index of each packed id, or null. */
  lookUp(ids: Uint8Array): Promise<readonly (number | null)[]>;
  /** The app's verdict on each body, if it has a `check`: why it is refused, or null. */
  readonly check?: (bodies: readonly Uint8Array[]) => Promise<readonly (string | null)[]>;
}

interface Item {
  readonly request: Screened;
  readonly position: number;
}

const EMPTY: Refusal = { code: 'invalid', detail: 'a transaction must have at least one byte' };

/** Known ids come first, so that no limit or check that was added later can refuse one. */
export async function screen(requests: readonly Frames[], ports: ScreenPorts): Promise<Omit<Run, 'closed'>> {
  const screened = requests.map(identify);
  const lookedUpAt = ports.size();
  await markKnown(screened, ports);
  for (const request of screened) refuseBadSizes(request, ports.maxTxBytes);
  if (ports.check) await refuseRejected(screened, ports.check);
  return { lookedUpAt, requests: screened };
}

function identify(frames: Frames): Screened {
  const count = frameCount(frames);
  const [indexes, duplicates] = [new Float64Array(count), new Uint8Array(count)];
  return { frames, placement: { ids: hashFrames(frames), indexes, duplicates, errors: new Map() } };
}

async function markKnown(requests: readonly Screened[], ports: ScreenPorts): Promise<void> {
  const suspects = select(requests, ({ placement }) => {
    const words = wordsOf(placement.ids);
    return (position) => ports.mayBeKnown(words, position * ID_WORDS);
  });
  if (suspects.length === 0) return;
  const ids = suspects.map(({ request, position }) =>
    request.placement.ids.subarray(position * HASH_BYTES, (position + 1) * HASH_BYTES),
  );
  const indexes = await ports.lookUp(Buffer.concat(ids));
  suspects.forEach(({ request: { placement }, position }, i) => {
    const index = indexes[i];
    if (typeof index !== 'number') return;
    placement.indexes[position] = index;
    placement.duplicates[position] = 1;
  });
}

function refuseBadSizes({ frames, placement }: Screened, maxTxBytes: number): void {
  for (let position = 0; position < placement.indexes.length; position++) {
    const bytes = frameLength(frames, position);
    if (bytes === 0) placement.errors.set(position, EMPTY);
    else if (bytes > maxTxBytes && !placement.duplicates[position]) {
      const detail = `the transaction has ${bytes} bytes, and this chain takes at most ${maxTxBytes}`;
      placement.errors.set(position, { code: 'too_large', detail });
    }
  }
}

async function refuseRejected(
  requests: readonly Screened[],
  check: NonNullable<ScreenPorts['check']>,
): Promise<void> {
  const fresh = select(
    requests,
    ({ placement }) =>
      (position) =>
        !placement.duplicates[position] && !placement.errors.has(position),
  );
  if (fresh.length === 0) return;
  const reasons = await check(fresh.map(({ request, position }) => frameBody(request.frames, position)));
  fresh.forEach(({ request, position }, i) => {
    const detail = reasons[i];
    if (typeof detail === 'string') request.placement.errors.set(position, { code: 'rejected', detail });
  });
}

function select(
  requests: readonly Screened[],
  testFor: (request: Screened) => (position: number) => boolean,
): Item[] {
  const items: Item[] = [];
  for (const request of requests) {
    const [count, wanted] = [request.placement.indexes.length, testFor(request)];
    for (let position = 0; position < count; position++)
      if (wanted(position)) items.push({ request, position });
  }
  return items;
}
