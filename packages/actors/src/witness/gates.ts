import type { Verifier } from '@pawl/protocol';
import type { Host } from '../definition';
import type { Gate } from './gate';

/**
 * By origin, the logs that this node checks before it cosigns them. A chain and its block log each need an entry.
 * The witness calls this for each request, so it may use the host's `peer`.
 */
export function gatesOf(host: Host): ReadonlyMap<string, { key: Verifier; gate: Gate }> {
  void host;
  return new Map();
}
