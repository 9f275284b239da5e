import type { FindSuspects } from '@pawl/id-index';
import { frameBody, frameCount, frameLength, HASH_BYTES, hashFrames } from '@pawl/protocol';
import type { Frames, Placement, Refusal } from '@pawl/protocol';
import type { Screened } from '../sequencer/place';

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

/** `stale` means that nothing was placed, and the request should simply be sent again. */
export type Reply = (outcome: Placement | 'stale' | Error) => void;

export interface Request extends Screened {
  readonly lookedUpAt: number;
  /** The positions of the ids that may be known. */
  readonly suspects: readonly number[];
  /** Nothing is left to look up or check. */
  readonly isScreened: boolean;
  readonly reply: Reply;
}

/** A proposal is one commit, so it takes no more requests once it is this large. */
const FULL_PROPOSAL_BYTES = 3 * 1024 * 1024;
const EMPTY: Refusal = { code: 'invalid', detail: 'a transaction must have at least one byte' };
const NONE_KNOWN: Screened['known'] = new Map();

/** All that can be found out about a request without I/O. */
export function identify(frames: Frames, reply: Reply, ports: ScreenPorts): Request {
  const ids = hashFrames(frames);
  const suspects = ports.findSuspects(ids);
  const refusals = new Map<number, Refusal>();
  for (let position = 0, count = frameCount(frames); position < count; position++) {
    const bytes = frameLength(frames, position);
    if (bytes === 0) refusals.set(position, EMPTY);
    else if (bytes > ports.maxTxBytes) refusals.set(position, tooLarge(bytes, ports.maxTxBytes));
  }
  const isScreened = suspects.length === 0 && !ports.check;
  return { frames, ids, known: NONE_KNOWN, refusals, suspects, lookedUpAt: ports.size(), isScreened, reply };
}

function tooLarge(bytes: number, limit: number): Refusal {
  return {
    code: 'too_large',
    detail: `the transaction has ${bytes} bytes, and this chain takes at most ${limit}`,
  };
}

/** The first requests, as many as fit one proposal. */
export function firstToFit(requests: readonly Request[]): readonly Request[] {
  let bytes = 0;
  const last = requests.findIndex(({ frames }) => (bytes += frames.bytes.length) >= FULL_PROPOSAL_BYTES);
  return last < 0 ? requests : requests.slice(0, last + 1);
}

/** Known ids come first, so that no limit or check that was added later can refuse one. */
export async function screen(
  requests: readonly Request[],
  { lookUp, check }: ScreenPorts,
): Promise<Request[]> {
  const screened = requests.map((request) => ({
    ...request,
    known: new Map<number, number>(),
    refusals: new Map(request.refusals),
    isScreened: true,
  }));

  const suspects = screened.flatMap((request) => request.suspects.map((at) => ({ request, at })));
  const ids = suspects.map(({ request, at }) => request.ids.subarray(at * HASH_BYTES, (at + 1) * HASH_BYTES));
  const indexes = ids.length > 0 ? await lookUp(Buffer.concat(ids)) : [];
  suspects.forEach(
    ({ request, at }, i) => typeof indexes[i] === 'number' && request.known.set(at, indexes[i]),
  );
  if (!check) return screened;

  const fresh = screened
    .flatMap((request) => Array.from({ length: frameCount(request.frames) }, (_, at) => ({ request, at })))
    .filter(({ request, at }) => !request.known.has(at) && !request.refusals.has(at));
  const reasons =
    fresh.length > 0 ? await check(fresh.map(({ request, at }) => frameBody(request.frames, at))) : [];
  fresh.forEach(({ request, at }, i) => {
    const detail = reasons[i];
    if (typeof detail === 'string') request.refusals.set(at, { code: 'rejected', detail });
  });
  return screened;
}
