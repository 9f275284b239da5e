import { frameBody, frameCount, frameLength, HASH_BYTES, MAX_REQUEST_TXS } from '@pawl/protocol';
import type { Frames, Placement, Refusal } from '@pawl/protocol';
import type { Work } from '@pawl/runtime';
import type { Screened } from '../sequencer/place';
import { identify, identifyInTurns, type Findings, type IdentifyPorts } from './identify';

export interface ScreenPorts extends IdentifyPorts {
  /** The chain's durable size. A look-up made after this call sees at least that many transactions. */
  size(): number;
  /** The index of each packed id, or null. */
  lookUp(ids: Uint8Array): Promise<readonly (number | null)[]>;
  /** The app's verdict on each body, if it has a `check`: why it is refused, or null. */
  readonly check?: (bodies: readonly Uint8Array[]) => Promise<readonly (string | null)[]>;
}

/** `stale` means that nothing was placed, and the request should simply be sent again. */
export type Reply = (outcome: Placement | 'stale' | Error) => void;

export interface Request {
  readonly frames: Frames;
  readonly lookedUpAt: number;
  /** Null if the request was too large to hash as it arrived. */
  readonly findings: Findings | null;
  /** Null while anything is left to hash, look up or check. */
  readonly screened: Screened | null;
  readonly reply: Reply;
}

/** A request while it is screened. */
interface Draft extends Screened, Pick<Findings, 'suspects'> {
  readonly known: Map<number, number>;
  readonly refusals: Map<number, Refusal>;
}

/** A proposal is one step of the sequencer and one commit, so it takes no more requests once it is this large. */
const FULL_PROPOSAL = { txs: MAX_REQUEST_TXS, bytes: 3 * 1024 * 1024 };
/** Looking an id up may read a page of the index, which takes about as long as hashing this many bytes. */
const LOOK_UP_BYTES = 1024;
const NONE_KNOWN: Screened['known'] = new Map();

/** A small request is hashed at once, and most then need no screening. */
export function receive(frames: Frames, reply: Reply, ports: ScreenPorts): Request {
  const findings = ports.turns.fitsOneTurn(workOf([{ frames }])) ? identify(frames, ports) : null;
  const screened =
    findings?.suspects.length === 0 && !ports.check
      ? { frames, ids: findings.ids, known: NONE_KNOWN, refusals: findings.refusals }
      : null;
  return { frames, lookedUpAt: ports.size(), findings, screened, reply };
}

/** The first requests, as many as fit one proposal. */
export function firstToFit(requests: readonly Request[]): readonly Request[] {
  let [txs, bytes] = [0, 0];
  const last = requests.findIndex(({ frames }) => {
    txs += frameCount(frames);
    bytes += frames.bytes.length;
    return txs >= FULL_PROPOSAL.txs || bytes >= FULL_PROPOSAL.bytes;
  });
  return last < 0 ? requests : requests.slice(0, last + 1);
}

/** Known ids come first, so that no limit or check that was added later can refuse one. */
export async function screen(requests: readonly Request[], ports: ScreenPorts): Promise<Request[]> {
  const drafts: Draft[] = [];
  for (const { frames, findings } of requests) {
    const { ids, suspects, refusals } = findings ?? (await identifyInTurns(frames, ports));
    drafts.push({ frames, ids, suspects, known: new Map(), refusals: new Map(refusals) });
  }
  await lookUpSuspects(drafts, ports);
  await checkFresh(drafts, ports);
  // This turn is the sequencer's. Waiting for it any later would let a pause overtake the proposal.
  await ports.turns.take(workOf(requests));
  return requests.map((request, i) => ({ ...request, screened: drafts[i] as Draft }));
}

async function lookUpSuspects(drafts: readonly Draft[], { lookUp, turns }: ScreenPorts): Promise<void> {
  const suspects: { draft: Draft; at: number }[] = [];
  for (const draft of drafts) for (const at of draft.suspects) suspects.push({ draft, at });
  for await (const { start, end } of turns.slices(suspects.length, () => LOOK_UP_BYTES)) {
    const some = suspects.slice(start, end);
    const ids = some.map(({ draft, at }) => draft.ids.subarray(at * HASH_BYTES, (at + 1) * HASH_BYTES));
    const indexes = await lookUp(Buffer.concat(ids));
    some.forEach(({ draft, at }, i) => typeof indexes[i] === 'number' && draft.known.set(at, indexes[i]));
  }
}

async function checkFresh(drafts: readonly Draft[], { check, turns }: ScreenPorts): Promise<void> {
  if (!check) return;
  const fresh: { draft: Draft; at: number; bytes: number }[] = [];
  for (const draft of drafts)
    for (let at = 0; at < frameCount(draft.frames); at++)
      if (!draft.known.has(at) && !draft.refusals.has(at))
        fresh.push({ draft, at, bytes: frameLength(draft.frames, at) });
  for await (const { start, end } of turns.slices(fresh.length, (i) => fresh[i]?.bytes ?? 0)) {
    const some = fresh.slice(start, end);
    const reasons = await check(some.map(({ draft, at }) => frameBody(draft.frames, at)));
    some.forEach(({ draft, at }, i) => {
      const detail = reasons[i];
      if (typeof detail === 'string') draft.refusals.set(at, { code: 'rejected', detail });
    });
  }
}

function workOf(requests: readonly Pick<Request, 'frames'>[]): Work {
  return {
    items: requests.reduce((sum, { frames }) => sum + frameCount(frames), 0),
    bytes: requests.reduce((sum, { frames }) => sum + frames.bytes.length, 0),
  };
}
