// What op-supervisor answers, about the followed chains.
import type { Core } from '../core';
import type { Access } from './access-list';
import { isEmptyHeight } from './empty-heights';
import type { Claim } from './executing-message';
import { trackedIn, type TrackedChain } from './model';
import { requireEvmHeader, type StoredHeader } from './projection';
import { checkClaim, checkTiming, headerOf } from './validity';

/** From the weakest to the strongest, each with the head that a block must not be above. */
const SAFETY_HEADS = {
  unsafe: ['local', 'unsafe'],
  'cross-unsafe': ['cross', 'unsafe'],
  'local-safe': ['local', 'safe'],
  safe: ['cross', 'safe'],
  finalized: ['cross', 'finalized'],
} as const;
export type Safety = keyof typeof SAFETY_HEADS;
export const SAFETIES = Object.keys(SAFETY_HEADS) as Safety[];

export type Verdict =
  /** Every level that the block has reached, weakest first. It can be `local-safe` without being `cross-unsafe`. */
  | { readonly kind: 'valid'; readonly levels: readonly Safety[] }
  | { readonly kind: 'invalid' | 'future' | 'conflict'; readonly detail: string };

export type HeadHeaders = Readonly<Record<Safety, StoredHeader>>;

const NOT_REACHED: Verdict = { kind: 'future', detail: 'the chain has not been reached yet' };

export interface Supervisor {
  checkMessage(chain: string, claim: Claim): Promise<Verdict>;
  /** The message must be valid at every time from `timestamp` until `timeout` seconds later. */
  checkAccess(chain: string, access: Access, timestamp: number, timeout: number): Promise<Verdict>;
  checkBlock(chain: string, number: number, hash: string): Promise<Verdict>;
  /** The headers of the heads of each of these chains that has been reached, all at one offset. */
  heads(chains: readonly string[]): Promise<Map<string, HeadHeaders>>;
}

export function supervisorOf(core: Core): Supervisor {
  return {
    checkMessage: (...args) => checkMessage(core, ...args),
    async checkAccess(chain, access, timestamp, timeout) {
      const flaw = checkTiming(access, timestamp) ?? checkTiming(access, timestamp + timeout);
      return flaw ? { kind: 'invalid', detail: flaw.detail } : checkMessage(core, chain, access);
    },
    checkBlock: (...args) => checkBlock(core, ...args),
    heads: (chains) => readHeadHeaders(core, chains),
  };
}

/** Judges the source of a message. It has no time of execution, so it cannot have expired. */
async function checkMessage(
  { log, oldBlocks, keccak256 }: Core,
  chain: string,
  claim: Claim | Access,
): Promise<Verdict> {
  await oldBlocks.ensure(chain, claim.block);
  return log.read(async (view, states) => {
    const tracked = trackedIn(states, chain);
    if (!tracked) return NOT_REACHED;
    const flaw = await checkClaim(view, tracked, claim, keccak256);
    if (!flaw) return valid(tracked, claim.block);
    return {
      kind: flaw.code === 'invalid' || flaw.code === 'conflict' ? flaw.code : 'future',
      detail: flaw.detail,
    };
  });
}

async function checkBlock(
  { log, oldBlocks }: Core,
  chain: string,
  number: number,
  hash: string,
): Promise<Verdict> {
  await oldBlocks.ensure(chain, number);
  return log.read(async (view, states) => {
    const tracked = trackedIn(states, chain);
    if (!tracked) return NOT_REACHED;
    const header = await headerOf(view, tracked, number);
    if (!header) return { kind: 'future', detail: `block ${number} of "${chain}" has not been seen yet` };
    if (isEmptyHeight(header))
      return { kind: 'invalid', detail: `"${chain}" has no block at height ${number}` };
    return header.hash === hash
      ? valid(tracked, number)
      : { kind: 'invalid', detail: `block ${number} of "${chain}" has another hash` };
  });
}

function readHeadHeaders({ log }: Core, chains: readonly string[]): Promise<Map<string, HeadHeaders>> {
  return log.read(async (view, states) => {
    const found = new Map<string, HeadHeaders>();
    for (const chain of chains) {
      const tracked = trackedIn(states, chain);
      if (!tracked) continue;
      const headers = SAFETIES.map(async (safety) => [
        safety,
        await requireEvmHeader(view, chain, headAt(tracked, safety)),
      ]);
      found.set(chain, Object.fromEntries(await Promise.all(headers)) as HeadHeaders);
    }
    return found;
  });
}

function valid(tracked: TrackedChain, block: number): Verdict {
  return { kind: 'valid', levels: SAFETIES.filter((safety) => block <= headAt(tracked, safety)) };
}

function headAt(tracked: TrackedChain, safety: Safety): number {
  const [side, level] = SAFETY_HEADS[safety];
  return tracked[side][level].number;
}
