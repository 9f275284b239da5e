import type { Policy } from '@pawl/protocol';
import type { ChainSettings, Settings, SettlementSettings } from './schema';

/** Where the URL of an EVM node is found: in the config, or in an environment variable. */
export type RpcSource = { readonly url: string } | { readonly env: string };

export type SettlementConfig =
  | { readonly kind: 'manual' }
  | { readonly kind: 'quorum' }
  | ({ readonly kind: 'local' } & Pick<SettlementSettings, 'finalizeAfterMs'>)
  | ({
      readonly kind: 'evm';
      /** Null on a retired chain, which posts no more. */
      readonly account: { readonly rpc: RpcSource; readonly keyEnv: string } | null;
    } & Pick<
      SettlementSettings,
      'contract' | 'intervalMs' | 'pollMs' | 'chainId' | 'maxFeeGwei' | 'minTipGwei' | 'confirmations'
    >);

export interface ChainConfig extends Omit<ChainSettings, 'settlement' | 'witnesses'> {
  readonly witnesses: { readonly policy: Policy } | null;
  readonly settlement: SettlementConfig;
}

/** The settings as a node uses them: every path is absolute, each policy is read, and each kind of settlement has only its own keys. */
export interface Config extends Omit<Settings, 'chains'> {
  readonly chains: Readonly<Record<string, ChainConfig>>;
  /** The environment variables that hold the node's secrets. */
  readonly secretVariables: readonly string[];
}
