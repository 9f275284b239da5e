// The only way to the modules that import viem, so that a node that follows no chain never loads it.
import type { EvmReader } from '@pawl/actors';

let loading: Promise<typeof import('./rpc-reader')> | undefined;
const load = (): NonNullable<typeof loading> => (loading ??= import('./rpc-reader'));

export function readOverRpc(url: string): EvmReader {
  const reader = load().then(({ rpcReader }) => rpcReader(url));
  return {
    chainId: async (signal) => (await reader).chainId(signal),
    header: async (at, signal) => (await reader).header(at, signal),
    logs: async (blockHash, signal) => (await reader).logs(blockHash, signal),
  };
}

export async function keccak256(hex: string): Promise<string> {
  return (await load()).keccak256(hex as `0x${string}`);
}
