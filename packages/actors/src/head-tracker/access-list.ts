// How a transaction declares the messages that it will execute: https://specs.optimism.io/interop/predeploys.html#access-list
import type { EvmLog } from './events';
import { payloadOf, type SourceId } from './executing-message';
import type { Keccak256 } from './validity';

/** A message in an access list. Only its checksum covers the source's origin and payload. */
export interface Access extends SourceId {
  readonly checksum: string;
}

export async function checksumOf(id: SourceId, log: EvmLog, keccak256: Keccak256): Promise<string> {
  const logHash = await keccak256(log.origin + (await keccak256(payloadOf(log))).slice(2));
  const place = hexOf(id.block, 20) + hexOf(id.timestamp, 8) + hexOf(id.logIndex, 4);
  const bare = await keccak256((await keccak256(logHash + place)) + hexOf(id.chainId, 32));
  return `0x03${bare.slice(4)}`;
}

function hexOf(number: number, bytes: number): string {
  return number.toString(16).padStart(2 * bytes, '0');
}
