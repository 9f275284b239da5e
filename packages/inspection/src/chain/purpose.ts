import {
  ACTIVATION_KEY,
  hasSystemPrefix,
  isActivation,
  parseClaim,
  readStateValue,
  sequencer,
} from '@pawl/actors';
import type { Activation, SystemClaim } from '@pawl/actors';
import type { ChainAt } from '../reading';

/** What a system transaction is for. Null for any other, whatever its body looks like. */
export async function purposeOf(
  { view, states, chain }: ChainAt,
  index: number,
  body: Uint8Array,
): Promise<string | null> {
  const { identity } = states.of(sequencer, chain);
  if (!identity || !hasSystemPrefix(body)) return null;
  const json = await readStateValue(view, chain, ACTIVATION_KEY);
  if (!isActivation(json, identity)) return null;
  const activation = JSON.parse(json) as Activation;
  const claim = index >= activation.index ? parseClaim(body, activation.salt) : null;
  return claim && inWords(claim);
}

function inWords(claim: SystemClaim): string {
  switch (claim.kind) {
    case 'open':
      return "It opens a block, so that migrate can run, or system transactions can begin. What that wrote is in the block's diff.";
    case 'timer':
      return `It is to fire the timer ${JSON.stringify(claim.key)}, which was set at transaction ${claim.setting}.`;
    case 'subscribe':
      return `It tells the inbox which logs of ${claim.chain} to deliver.`;
    case 'log':
      return `It is to hand the app's onLog log ${claim.logIndex} in block ${claim.block} of ${claim.chain}.`;
    case 'pass':
      return `It notes that the inbox has nothing to deliver up to log ${claim.logIndex} in block ${claim.block} of ${claim.chain}.`;
  }
}
