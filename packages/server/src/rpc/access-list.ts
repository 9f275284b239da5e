// The storage keys that declare a transaction's messages: https://specs.optimism.io/interop/predeploys.html#access-list
import type { Node } from '@pawl/node';

type Access = Parameters<Node['supervisor']['checkAccess']>[1];

// A message takes two or three keys, and the first byte of a key gives its type.
const LOOKUP = /^0x010{6}(.{16})(.{16})(.{16})(.{8})$/;
const CHAIN_ID_EXTENSION = /^0x020{14}(.{48})$/;
const CHECKSUM = /^0x03/;

const numberOf = (hex: string): number => Number(BigInt(`0x${hex}`));

/** The keys are 32 bytes each, in lowercase hex. A string says how the list is malformed. */
export function parseAccessList(keys: readonly string[]): Access[] | string {
  const accesses: Access[] = [];
  for (let at = 0; at < keys.length; at++) {
    const [, lowChainId, block = '', timestamp = '', logIndex = ''] = LOOKUP.exec(keys[at] ?? '') ?? [];
    if (lowChainId === undefined) return `entry ${at} must be a lookup (type 1)`;
    const [, highChainId = ''] = CHAIN_ID_EXTENSION.exec(keys[at + 1] ?? '') ?? [];
    at += highChainId ? 2 : 1;
    const checksum = keys[at] ?? '';
    if (!CHECKSUM.test(checksum)) return `entry ${at} must be a checksum (type 3)`;
    accesses.push({
      chainId: numberOf(highChainId + lowChainId),
      block: numberOf(block),
      timestamp: numberOf(timestamp),
      logIndex: numberOf(logIndex),
      checksum,
    });
  }
  return accesses;
}
