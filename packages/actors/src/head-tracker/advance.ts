import { stuckInCycle } from './cycles';
import { Cut, type DependentBlock, type Graph, type Hold, type Message } from './graph';
import type { Level } from './levels';

export interface Terms {
  readonly graph: Graph;
  readonly level: Level;
  /** No chain's head may pass this. */
  readonly limit: Cut;
  /** The most blocks with messages to pass in one call. */
  readonly budget: number;
}

export interface Advance {
  readonly heads: Cut;
  /** For each chain that stopped short of its limit, what stopped it. */
  readonly holds: ReadonlyMap<string, Hold>;
  /** The budget ran out. The heads are sound, but they can go further. */
  readonly unfinished: boolean;
}

/** Grows a cut in which every message has its source, into the largest such cut. It reads only what lies above. */
export async function advance(from: Cut, terms: Terms): Promise<Advance> {
  const { graph, limit } = terms;
  let { budget } = terms;
  let heads = new Cut(from);
  const holds = new Map<string, Hold>();

  async function advanceChain(chain: string): Promise<void> {
    holds.delete(chain);
    if (heads.of(chain) >= limit.of(chain)) return;
    for await (const block of graph(chain, heads.of(chain) + 1, limit.of(chain) + 1)) {
      if (block.number <= heads.of(chain)) continue; // It came in with an earlier block's group.
      heads.set(chain, block.number - 1);
      const outcome = await admit(chain, block, heads, terms);
      if (!(outcome instanceof Cut)) return void holds.set(chain, outcome);
      if (budget === 0) return;
      heads = outcome;
      budget--;
    }
    heads.set(chain, limit.of(chain));
  }

  // One chain's progress may free another, so go round until none that is held has anything new to see.
  for (let chains = [...heads.keys()]; chains.length > 0;) {
    const before = new Cut(heads);
    for (const chain of chains) await advanceChain(chain);
    chains = [...heads].some(([chain, head]) => head !== before.of(chain)) ? [...holds.keys()] : [];
  }
  return { heads, holds, unfinished: budget === 0 };
}

/**
 * The smallest cut that holds `heads` and the next block of `chain`, or else what rules one out. Blocks that
 * need each other get in together, led by the oldest of their chains' next blocks. So a chain joins in only if its
 * next block is no older than this one. Where timestamps never fall, that leaves blocks of one timestamp.
 */
async function admit(
  chain: string,
  block: DependentBlock,
  heads: Cut,
  { graph, level, limit }: Terms,
): Promise<Cut | Hold> {
  const cut = new Cut(heads).set(chain, block.number);
  // Each message of the group, with the message of `block` that drew it in. It grows while it is walked.
  const group = new Map<Message, Message>(block.messages.map((message) => [message, message]));
  const joined = new Set([chain]);
  const waiting = (message: Message): Hold => ({
    message,
    flaw: { code: 'waiting', detail: `its source is not cross-${level} yet` },
  });

  for (const [message, cause] of group) {
    // The stronger levels stay within the cross-unsafe heads, where every message is known to be valid.
    const flaw = level === 'unsafe' ? await message.check() : null;
    if (flaw) return message === cause ? { message, flaw } : waiting(cause);
    const { source } = message;
    if (!source || !limit.contains(source)) return waiting(cause);
    if (cut.contains(source)) continue;
    for await (const peer of graph(source.chain, cut.of(source.chain) + 1, source.block + 1)) {
      if (peer.timestamp === null || block.timestamp === null) return waiting(cause);
      if (peer.timestamp < block.timestamp && !joined.has(source.chain)) return waiting(cause);
      joined.add(source.chain);
      for (const each of peer.messages) group.set(each, cause);
    }
    cut.set(source.chain, source.block);
  }

  const stuck = level === 'unsafe' ? stuckInCycle([...group.keys()]) : [];
  const culprit = stuck.find((message) => message.chain === chain) ?? stuck[0];
  if (!culprit) return cut;
  return {
    message: group.get(culprit) ?? culprit,
    flaw: { code: 'cycle', detail: 'it depends on logs that depend on each other' },
  };
}
