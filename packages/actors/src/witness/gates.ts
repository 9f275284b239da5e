import type { Verifier } from '@pawl/protocol';
import type { Host } from '../definition';
import { mirrorActor } from '../mirror/actor';
import type { Gate } from './gate';

/**
 * By origin, the logs that this node checks before it cosigns them.
 */
export function gatesOf({ config, peer }: Host): ReadonlyMap<string, { key: Verifier; gate: Gate }> {
  return new Map(Object.keys(config.chains).flatMap((chain) => [...(peer(mirrorActor, chain).gates ?? [])]));
}
