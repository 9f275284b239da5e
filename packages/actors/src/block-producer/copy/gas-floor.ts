import type { MirrorPorts } from '../../mirror/ports';
import type { SignedContents } from './signed-contents';

/**
 * The operator picks a block's `maxGas`, and with a low one it could revert any transaction or destroy a delivery.
 * Says why the mirror must not agree with such a block, or gives null.
 */
export function starvedOfGas(
  { claims }: SignedContents,
  maxGas: number,
  { leastGas, accept }: Pick<MirrorPorts, 'leastGas' | 'accept'>,
): string | null {
  if (maxGas >= leastGas) return null;
  const starved = claims.find(({ receipt: { code, index } }) => code === 'gas' && !accept.includes(index));
  if (!starved) return null;
  return (
    `transaction ${starved.receipt.index} ran out of gas in a block whose maxGas is ${maxGas}, and this mirror expects ${leastGas}. ` +
    'If you agree with that limit, set block.maxGas to it'
  );
}
