import type { SettlementChain } from '@pawl/actors';
import { settleOverRpc } from '@pawl/evm';
import { ConfigError } from '@pawl/protocol';
import { requireEnv, requireRpcUrl } from '../config/load';
import type { RpcSource } from '../config/types';

export interface SettlementTarget {
  /** The name of the chain that is settled. */
  readonly chain: string;
  readonly rpc: RpcSource;
  readonly keyEnv: string;
  /** Aborts when the node stops. */
  readonly signal: AbortSignal;
}

/** Reads the key and the RPC's URL, which no error here repeats. It makes no request. */
export async function openSettlementChain({
  chain,
  rpc,
  keyEnv,
  signal,
}: SettlementTarget): Promise<SettlementChain> {
  const setting = `chains.${chain}.settlement`;
  const url = requireRpcUrl(rpc, setting);
  const key = requireEnv(keyEnv, `${setting}.keyEnv`);
  const account = await settleOverRpc(url, key, signal);
  if (account) return account;
  throw new ConfigError(
    `${setting}.keyEnv names ${keyEnv}, which must hold a secp256k1 private key: 64 hex digits`,
  );
}

/** Two settlers on one account would outbid each other for its nonces. */
export function refuseSharedAccounts(accounts: ReadonlyMap<string, SettlementChain>): void {
  const users = new Map<string, string>();
  for (const [chain, { address }] of accounts) {
    const other = users.get(address);
    if (other !== undefined)
      throw new ConfigError(
        `The chains "${other}" and "${chain}" both settle from ${address}. Give each its own key.`,
      );
    users.set(address, chain);
  }
}
