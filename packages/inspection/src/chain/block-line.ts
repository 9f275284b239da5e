import { claimOf, headsOf, scanConsumed, scanExecuting, signedBlocks, trackedIn } from '@pawl/actors';
import type { BlockRef, LineBlock } from '@pawl/protocol';
import type { States, View } from '@pawl/runtime';

const LINE_BLOCKS = 14;
/** A block may consume thousands of messages. The line names the sources of the first so many. */
const MAX_MESSAGES = 64;

/** The blocks at which a head stands or is held, and the newest, in rising order. */
export function readBlockLine(view: View, states: States, chain: string): Promise<LineBlock[]> {
  const { blocked, ...heads } = headsOf(states, chain);
  const followed = trackedIn(states, chain)?.followed;
  const numbers = new Set(
    [...Object.values(heads), blocked && { number: blocked.block }].flatMap((head) => head?.number ?? []),
  );
  const first = followed?.anchor ?? 0;
  for (let number = heads.localUnsafe?.number ?? -1; number >= first && numbers.size < LINE_BLOCKS; number--)
    numbers.add(number);

  return Promise.all(
    [...numbers]
      .sort((a, b) => a - b)
      .map(async (number) => {
        if (followed)
          return { number, txs: null, sources: distinct(await claimed(view, states, chain, number)) };
        const [block] = await signedBlocks.list(view, chain, number, 1);
        const sources = distinct(await consumed(view, chain, number));
        return { number, txs: block ? block.end - block.start : null, sources };
      }),
  );
}

async function consumed(view: View, chain: string, number: number): Promise<BlockRef[]> {
  const sources: BlockRef[] = [];
  for await (const { source } of scanConsumed(view, chain, number, number + 1))
    if (sources.push({ chain: source.chain, block: source.block }) === MAX_MESSAGES) break;
  return sources;
}

async function claimed(view: View, states: States, chain: string, number: number): Promise<BlockRef[]> {
  const names = new Map(
    Array.from(view.streams.keys(), (name) => [trackedIn(states, name)?.followed?.chainId, name]),
  );
  const sources: BlockRef[] = [];
  for await (const { logs } of scanExecuting(view, chain, number, number + 1)) {
    for (const claim of logs.slice(0, MAX_MESSAGES).flatMap((log) => claimOf(log) ?? [])) {
      const source = names.get(claim.chainId) ?? `chain ${claim.chainId}`;
      sources.push({ chain: source, block: claim.block });
    }
  }
  return sources;
}

function distinct(sources: readonly BlockRef[]): BlockRef[] {
  return [...new Map(sources.map((source) => [`${source.chain}/${source.block}`, source])).values()];
}
