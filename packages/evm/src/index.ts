// viem is slow to load, and most nodes never need it. So the modules that import it are loaded on demand.
import type { EvmReader, SettlementChain } from '@pawl/actors';
import type { Deployed, Deployment } from './deploy';

let loading: Promise<typeof import('./rpc-reader')> | undefined;
const load = (): NonNullable<typeof loading> => (loading ??= import('./rpc-reader'));

export function readOverRpc(url: string): EvmReader {
  const reader = load().then(({ rpcReader }) => rpcReader(url));
  return {
    chainId: async (signal) => (await reader).chainId(signal),
    header: async (at, signal) => (await reader).header(at, signal),
    headerByHash: async (blockHash, signal) => (await reader).headerByHash(blockHash, signal),
    receipts: async (blockHash, signal) => (await reader).receipts(blockHash, signal),
    receipt: async (txHash, signal) => (await reader).receipt(txHash, signal),
    logs: async (blockHash, signal) => (await reader).logs(blockHash, signal),
  };
}

export async function keccak256(hex: string): Promise<string> {
  return (await load()).keccak256(hex as `0x${string}`);
}

export async function deployOverRpc(deployment: Deployment): Promise<Deployed> {
  return (await import('./deploy')).deploy(deployment);
}

/** Whether the text is an address, and has the right checksum if it has capitals. */
export async function isAddress(text: string): Promise<boolean> {
  return (await import('viem/utils')).isAddress(text);
}

/** Makes no request. Null if the key is not a secp256k1 private key. */
export async function settleOverRpc(
  url: string,
  key: string,
  signal: AbortSignal,
): Promise<SettlementChain | null> {
  const { evmChain } = await import('./settlement-chain');
  try {
    return evmChain(url, `0x${key.replace(/^0x/i, '')}`, signal);
  } catch {
    return null;
  }
}
