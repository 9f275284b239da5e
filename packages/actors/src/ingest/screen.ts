import type { FindSuspects } from '@pawl/id-index';
import { allocate, frameBody, frameCount, frameLength, HASH_BYTES, hashFrames } from '@pawl/protocol';
import type { Frames, Refusal } from '@pawl/protocol';
import type { Screened } from '../sequencer';

export interface ScreenPorts {
  readonly maxTxBytes: number;
  /** The chain's durable size. A look-up made after this call sees at least that many transactions. */
  size(): number;
  readonly findSuspects: FindSuspects;
  /** The index of each packed id, or null. */
  lookUp(ids: Uint8Array): Promise<readonly (number | null)[]>;
  /** The app's verdict on each body, if it has a `check`: why it is refused, or null. */
  readonly check?: (bodies: readonly Uint8Array[]) => Promise<readonly (string | null)[]>;
}

/** A request after all that can be found out without I/O. */
export interface Identified extends Screened {
  readonly lookedUpAt: number;
  /** The positions of the ids that may be known. */
  readonly suspects: readonly number[];
}

interface Item {
  readonly request: Identified;
  readonly position: number;
}

const EMPTY: Refusal = { code: 'invalid', detail: 'a transaction must have at least one byte' };

export function identify(frames: Frames, ports: ScreenPorts): Identified {
  const count = frameCount(frames);
  const ids = hashFrames(frames);
  const suspects = ports.findSuspects(ids);
  const errors = new Map<number, Refusal>();
  for (let position = 0; position < count; position++) {
    const bytes = frameLength(frames, position);
    if (bytes === 0) errors.set(position, EMPTY);
    else if (bytes > ports.maxTxBytes) errors.set(position, tooLarge(bytes, ports.maxTxBytes));
  }
  const placement = { ids, indexes: new Float64Array(count), duplicates: allocate(count), errors };
  return { frames, placement, suspects, lookedUpAt: ports.size() };
}

function tooLarge(bytes: number, limit: number): Refusal {
  return {
    code: 'too_large',
    detail: `the transaction has ${bytes} bytes, and this chain takes at most ${limit}`,
  };
}

export function needsScreening({ suspects }: Identified, { check }: ScreenPorts): boolean {
  return suspects.length > 0 || check !== undefined;
}

/** Known ids come first, so that no limit or check that was added later can refuse one. */
export async function screen(requests: readonly Identified[], { lookUp, check }: ScreenPorts): Promise<void> {
  const suspects = requests.flatMap((request) => request.suspects.map((position) => ({ request, position })));
  if (suspects.length > 0) markKnown(suspects, await lookUp(Buffer.concat(suspects.map(idOf))));
  const fresh = check ? requests.flatMap(freshItems) : [];
  if (check && fresh.length > 0) markRejected(fresh, await check(fresh.map(bodyOf)));
}

const idOf = ({ request, position }: Item): Uint8Array =>
  request.placement.ids.subarray(position * HASH_BYTES, (position + 1) * HASH_BYTES);
const bodyOf = ({ request, position }: Item): Uint8Array => frameBody(request.frames, position);

function freshItems(request: Identified): Item[] {
  const { duplicates, errors } = request.placement;
  const items = Array.from(duplicates, (_, position) => ({ request, position }));
  return items.filter(({ position }) => !duplicates[position] && !errors.has(position));
}

function markKnown(items: readonly Item[], indexes: readonly (number | null)[]): void {
  items.forEach(({ request: { placement }, position }, i) => {
    const index = indexes[i];
    if (typeof index !== 'number') return;
    placement.indexes[position] = index;
    placement.duplicates[position] = 1;
    placement.errors.delete(position);
  });
}

function markRejected(items: readonly Item[], reasons: readonly (string | null)[]): void {
  items.forEach(({ request, position }, i) => {
    const detail = reasons[i];
    if (typeof detail === 'string') request.placement.errors.set(position, { code: 'rejected', detail });
  });
}
