import type { LogRef } from '@pawl/actors';

/** What a log needs before it: nothing, another log, or something that can never be. */
export type Need = 'nothing' | LogRef | 'impossible';

export interface OracleChain {
  /** Blocks up to this one are taken on trust. */
  readonly anchor: number;
  /** By block number and log index. */
  readonly blocks: readonly (readonly Need[] | undefined)[];
}

export type Cut = ReadonlyMap<string, number>;

/**
 * Cross heads from scratch, and by another method than the product's. It plays all chains forward within the
 * cut, a log at a time, and a log waits for its source: so one that is invalid or on a cycle never passes.
 * A block that is left half done may have been a source, so it plays again without it until all of the cut passes.
 */
export function largestValidCut(chains: ReadonlyMap<string, OracleChain>, within: Cut): Cut {
  const next = new Map([...chains].map(([name, { anchor }]) => [name, { block: anchor + 1, logIndex: 0 }]));
  function isMet(need: Need): boolean {
    if (typeof need === 'string') return need === 'nothing';
    const at = next.get(need.chain);
    return (
      at !== undefined && (at.block > need.block || (at.block === need.block && at.logIndex > need.logIndex))
    );
  }

  for (let moved = true; moved;) {
    moved = false;
    for (const [name, at] of next) {
      while (at.block <= (within.get(name) ?? -1)) {
        const need = chains.get(name)?.blocks[at.block]?.[at.logIndex];
        if (need === undefined) [at.block, at.logIndex] = [at.block + 1, 0];
        else if (isMet(need)) at.logIndex++;
        else break;
        moved = true;
      }
    }
  }
  const passed = new Map([...next].map(([name, { block }]) => [name, block - 1]));
  return [...passed].every(([name, head]) => head === within.get(name))
    ? passed
    : largestValidCut(chains, passed);
}
