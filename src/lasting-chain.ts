import type { NodeChain } from '@pawl/node';
import type { OpenNode } from './open-node';

type Method = (...args: unknown[]) => unknown;

/** A chain that a host may keep: a cluster member replaces its node whenever it stops leading. */
export function lastingChain(opened: OpenNode, name: string): NodeChain {
  const methods = Object.entries(opened.node.chain(name)).filter(([, value]) => typeof value === 'function');
  const forwarded = methods.map(([method]): [string, Method] => [
    method,
    async (...args) => {
      const { node } = opened;
      try {
        return await (Reflect.get(node.chain(name), method) as Method)(...args);
      } catch (error) {
        throw node.refusalFor(error);
      }
    },
  ]);
  return { ...Object.fromEntries(forwarded), name } as NodeChain;
}
