import type { Node } from '@pawl/node';
import { extentOf } from './audit';
import type { NodeHost } from './host';
import type { Plan } from './plan';

/**
 * The one mirror that holds more than the others can ever take from it: transactions whose batch was lost, or a block
 * that it did not run and that needs a lost log of another chain. Any other difference is a fault, and gives undefined.
 */
export function strandedAmong(mirrors: readonly NodeHost[], plan: Plan): NodeHost | undefined {
  if (mirrors.some(({ node }) => !node)) return undefined;
  const extent = ({ node }: NodeHost): string =>
    plan.chains.map((chain) => extentOf(node as Node, chain)).join();
  return mirrors.find((mirror) => {
    const [first, second] = mirrors.filter((other) => other !== mirror) as [NodeHost, NodeHost];
    if (extent(first) !== extent(second) || extent(first) === extent(mirror)) return false;
    const [own, other] = [mirror.node, first.node] as [Node, Node];
    return other.status(0).chains.every(({ name, mirror: status }) => {
      if (extentOf(own, name) === extentOf(other, name)) return true;
      const [mine, theirs] = [own.chain(name), other.chain(name)];
      if (mine.progress().batched !== theirs.progress().batched) return false;
      return mine.lastSealed() === theirs.lastSealed()
        ? mine.progress().sequenced > theirs.progress().sequenced
        : !plan.executes(mirror.name) && /this node does not have yet/.test(status?.waiting ?? '');
    });
  });
}
