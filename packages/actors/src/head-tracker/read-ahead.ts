import type { Cut, DependentBlock, Graph } from './graph';

/** Pages start small, since a chain is mostly held at its next block or has only one, and then double. */
const PAGE = { firstBlocks: 2, maxBlocks: 256, maxMessages: 4096 };

/** All the blocks with messages from `from` up to, and without, `to`. */
interface Page {
  readonly from: number;
  readonly to: number;
  readonly blocks: readonly DependentBlock[];
}

/**
 * The same graph, with one page of each chain kept in memory. Chains that depend on each other advance a block or
 * two at a time, and a scan of storage for each would cost far more than the blocks. It reads nothing past `tips`.
 */
export function withReadAhead(graph: Graph, tips: Cut): Graph {
  const pages = new Map<string, Page>();

  async function pageAt(chain: string, from: number): Promise<Page> {
    const last = pages.get(chain);
    if (last && last.from <= from && from < last.to) return last;
    const size = last?.to === from ? Math.min(2 * last.blocks.length, PAGE.maxBlocks) : PAGE.firstBlocks;
    const blocks: DependentBlock[] = [];
    let to = tips.of(chain) + 1;
    let messages = 0;
    for await (const block of graph(chain, from, to)) {
      messages += block.messages.length;
      if (blocks.push(block) < size && messages < PAGE.maxMessages) continue;
      to = block.number + 1;
      break;
    }
    // A reader that has just turned the page often looks back at the last block or two.
    const kept = last?.to === from ? last.blocks.slice(-PAGE.firstBlocks) : [];
    const page = { from: kept[0]?.number ?? from, to, blocks: [...kept, ...blocks] };
    pages.set(chain, page);
    return page;
  }

  return async function* (chain, from, to) {
    for (let next = from; next < Math.min(to, tips.of(chain) + 1);) {
      const page = await pageAt(chain, next);
      yield* page.blocks.filter(({ number }) => number >= next && number < to);
      next = page.to;
    }
  };
}
