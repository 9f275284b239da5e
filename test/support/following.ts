import type { Node, NodeChain } from '@pawl/node';
import type { ActorStatus } from '@pawl/protocol';
import { eventually } from './eventually';

type Three = [unsafe: number | undefined, safe: number | undefined, finalized: number | undefined];

export async function headNumbers(chain: NodeChain): Promise<{ local: Three; cross: Three }> {
  const heads = await chain.heads();
  return {
    local: [heads.localUnsafe?.number, heads.localSafe?.number, heads.localFinalized?.number],
    cross: [heads.crossUnsafe?.number, heads.crossSafe?.number, heads.crossFinalized?.number],
  };
}

/** Waits until the unsafe, safe and finalized heads are at these blocks. */
export function headsReach(chain: NodeChain, local: Three, cross: Three = local): Promise<void> {
  return eventually(async () => expect(await headNumbers(chain)).toEqual({ local, cross }));
}

export function monitorOf(node: Pick<Node, 'status'>, chain: string): ActorStatus | undefined {
  return node.status().actors.find((each) => each.actor === 'chain-monitor' && each.chain === chain);
}
