import type { Node } from '@pawl/node';
import { verifyConsistency } from '@pawl/protocol';
import { CONTRACTS } from '../evm/contract';
import type { Stage } from '../stage';

/** Whatever a contract holds in the end must be the beginning of its chain's signed block log. */
export async function auditContracts({ settlements, checker }: Stage, node: Node): Promise<void> {
  for (const [name, network] of settlements) {
    for (const held of CONTRACTS.map((address) => network.heldBy(address)).filter(({ size }) => size > 0)) {
      const chain = node.chain(name);
      const [, size = '', root = ''] = (await chain.blockLogCheckpoint()).split('\n');
      const signed = { size: Number(size), root: Buffer.from(root, 'base64').toString('hex') };
      try {
        verifyConsistency(held, signed, await chain.blockLogConsistencyProof(held.size, signed.size));
      } catch (error) {
        checker
          .of(name)
          .shown.fail('Checkable', `a contract holds another block log: ${(error as Error).message}`);
      }
    }
  }
}
