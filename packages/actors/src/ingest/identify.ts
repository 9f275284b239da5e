import { frameBody, frameCount, frameLength, hashFrames, sliceFrames } from '@pawl/protocol';
import type { Frames, Refusal } from '@pawl/protocol';
import type { Line } from '@pawl/runtime';
import { hasSystemPrefix } from '../system/reserved';

export interface IdentifyPorts {
  readonly maxTxBytes: number;
  readonly hasSystemTxs: boolean;
  readonly turns: Line;
  /** The positions of the packed ids that may be durable now. */
  findSuspects(ids: Uint8Array): readonly number[];
}

/** All that can be found out about a request without I/O. */
export interface Findings {
  /** Packed. */
  readonly ids: Uint8Array;
  /** The positions of the ids that may be known. */
  readonly suspects: readonly number[];
  /** By position, the transactions whose size or beginning the chain does not take. */
  readonly refusals: ReadonlyMap<number, Refusal>;
}

const EMPTY: Refusal = { code: 'invalid', detail: 'a transaction must have at least one byte' };
const FORGED: Refusal = {
  code: 'invalid',
  detail: 'the body begins like a system transaction, and only the node makes those',
};

export function identify(frames: Frames, ports: IdentifyPorts): Findings {
  const ids = hashFrames(frames);
  const refusals = new Map<number, Refusal>();
  for (let position = 0, count = frameCount(frames); position < count; position++) {
    const bytes = frameLength(frames, position);
    if (bytes === 0) refusals.set(position, EMPTY);
    else if (bytes > ports.maxTxBytes) refusals.set(position, tooLarge(bytes, ports.maxTxBytes));
    else if (ports.hasSystemTxs && hasSystemPrefix(frameBody(frames, position)))
      refusals.set(position, FORGED);
  }
  return { ids, suspects: ports.findSuspects(ids), refusals };
}

/** As `identify`, for a request of any size. */
export async function identifyInTurns(frames: Frames, ports: IdentifyPorts): Promise<Findings> {
  const ids: Uint8Array[] = [];
  const suspects: number[] = [];
  const refusals = new Map<number, Refusal>();
  for await (const { start, end } of ports.turns.slices(frameCount(frames), (at) =>
    frameLength(frames, at),
  )) {
    const found = identify(sliceFrames(frames, start, end), ports);
    ids.push(found.ids);
    for (const at of found.suspects) suspects.push(start + at);
    for (const [at, refusal] of found.refusals) refusals.set(start + at, refusal);
  }
  return { ids: Buffer.concat(ids), suspects, refusals };
}

function tooLarge(bytes: number, limit: number): Refusal {
  return {
    code: 'too_large',
    detail: `the transaction has ${bytes} bytes, and this chain takes at most ${limit}`,
  };
}
