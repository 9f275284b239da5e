import { enteredTo, loggedTo, mirror, scanRoots, signedBlocks } from '@pawl/actors';
import type { RootPage } from '@pawl/protocol';
import type { ChainAt } from '../reading';

const PAGE_ROOTS = 20;
/** Only some blocks have a root, so a page also ends after this many blocks. */
const MAX_BLOCKS = 10_000;

export async function readRoots(at: ChainAt, below = Infinity): Promise<RootPage> {
  const { node, view, states, chain } = at;
  const to = Math.min(below, enteredTo(states, chain));
  let from = Math.max(0, to - MAX_BLOCKS);
  const roots: RootPage['roots'][number][] = [];
  for await (const { block, root } of scanRoots(view, chain, from, to)) {
    if (roots.length === PAGE_ROOTS) {
      from = block + 1;
      break;
    }
    roots.push({ block, root, time: (await signedBlocks.get(view, chain, block)).timestamp });
  }
  const isKnown = !at.isStopped && !states.of(mirror, chain).isCopy;
  return {
    isEnabled: isKnown ? Boolean(node.config.chains[chain]?.stateRoots) : null,
    loggedTo: loggedTo(states, chain),
    roots,
    next: from > 0 ? from : null,
  };
}
