import { frameCount, HASH_BYTES, MAX_REQUEST_TXS } from '@pawl/protocol';
import type { Frames, Placement, Refusal } from '@pawl/protocol';
import type { Work } from '@pawl/runtime';
import type { Screened } from '../sequencer/place';
import type { Coalescing } from './coalescing';
import { identify, identifyInTurns, type Findings, type IdentifyPorts } from './identify';

export interface ScreenPorts extends IdentifyPorts {
  /** The chain's durable size. A look-up made after this call sees at least that many transactions. */
  size(): number;
  /** The index of each packed id, or null. */
  lookUp(ids: Uint8Array): Promise<readonly (number | null)[]>;
  readonly coalescing: Coalescing;
}

export type Reply = (outcome: Placement | Error) => void;

export interface Submission {
  readonly frames: Frames;
  /** Set for what another actor sends, which has been through all checks and limits that apply. These are its only refusals. */
  readonly verdicts?: ReadonlyMap<number, Refusal>;
  readonly reply: Reply;
}

export interface Request extends Submission {
  readonly lookedUpAt: number;
  /** Null if the request was too large to hash as it arrived. */
  readonly findings: Findings | null;
  /** Null while anything is left to hash or look up. */
  readonly screened: Screened | null;
  /** Whether the app's verdicts are among its refusals. */
  readonly checked: boolean;
}

export interface ScreenedRequest extends Request {
  readonly screened: Screened;
}

/** A request while it is screened. */
interface Draft extends Screened, Pick<Findings, 'suspects'> {
  readonly known: Map<number, number>;
}

/** A proposal is one step of the sequencer and one commit, so it takes no more requests once it is this large. */
const FULL_PROPOSAL = { txs: MAX_REQUEST_TXS, bytes: 3 * 1024 * 1024 };
/** Looking an id up may read a page of the index, which takes about as long as hashing this many bytes. */
const LOOK_UP_BYTES = 1024;
const NONE_KNOWN: Screened['known'] = new Map();

/** A small request is hashed at once, and most then need no screening. */
export function receive({ frames, verdicts, reply }: Submission, ports: ScreenPorts): Request {
  const findings = ports.turns.fitsOneTurn(workOf([{ frames }])) ? identify(frames, ports) : null;
  const isHeld = ports.coalescing.tryHold(frames);
  const screened =
    findings?.suspects.length === 0 && !isHeld
      ? { frames, ids: findings.ids, known: NONE_KNOWN, refusals: verdicts ?? findings.refusals }
      : null;
  const checked = verdicts !== undefined;
  return { frames, verdicts, lookedUpAt: ports.size(), findings, screened, checked, reply };
}

/**
 * A request that left the queue and joins it again at the back. Others may have placed its ids meanwhile, so its
 * look-up begins anew. That keeps look-ups in the order of their proposals, which the sequencer relies on.
 */
export function receiveAgain(request: ScreenedRequest, ports: ScreenPorts): Request {
  const { ids, known, refusals } = request.screened;
  const lookedUpAt = ports.size();
  const overtaken = lookedUpAt > request.lookedUpAt;
  const suspects = overtaken ? ports.findSuspects(ids) : [...known.keys()];
  // The known ids are among the suspects, so equal counts mean that there is nothing new to look up.
  const ready = suspects.length === known.size && ports.turns.fitsOneTurn(workOf([request]));
  return {
    ...request,
    lookedUpAt,
    findings: { ids, suspects, refusals },
    screened: ready ? request.screened : null,
  };
}

/** The transactions that are neither known nor refused. */
export function freshPositions({ frames, known, refusals }: Screened): number[] {
  const fresh: number[] = [];
  for (let at = 0, count = frameCount(frames); at < count; at++)
    if (!known.has(at) && !refusals.has(at)) fresh.push(at);
  return fresh;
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
  for (const { frames, findings, verdicts } of requests) {
    const { ids, suspects, refusals } = findings ?? (await identifyInTurns(frames, ports));
    drafts.push({ frames, ids, suspects, known: new Map(), refusals: verdicts ?? refusals });
  }
  await lookUpSuspects(drafts, ports);
  await ports.coalescing.ended();
  // This turn is for handing the requests on. Waiting for it any later would let a pause overtake a proposal.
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

function workOf(requests: readonly Pick<Request, 'frames'>[]): Work {
  return {
    items: requests.reduce((sum, { frames }) => sum + frameCount(frames), 0),
    bytes: requests.reduce((sum, { frames }) => sum + frames.bytes.length, 0),
  };
}
