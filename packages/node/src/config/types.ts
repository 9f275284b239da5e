import type { Json } from '@pawl/protocol';

export interface SettlementConfig {
  readonly kind: 'local' | 'manual' | 'evm';
  /** For `local`. */
  readonly finalizeAfterMs: number;
  /** For `evm`: the RPC URL, or the variable that holds it, and the variable that holds the key. */
  readonly rpc: string | null;
  readonly rpcEnv: string | null;
  readonly keyEnv: string | null;
  /** For `evm`: the least time between two posts. Null suits it to how long that chain's finality takes. */
  readonly intervalMs: number | null;
  /** For `evm`: the pause between two looks at that chain. */
  readonly pollMs: number;
  /** For `evm`. Null stands for the chain of the first contact. */
  readonly chainId: number | null;
  /** For `evm`: the most that a post offers for a unit of gas. */
  readonly maxFeeGwei: number;
}

export interface ArchiveConfig {
  readonly keepBytes: number;
  readonly segmentBytes: number;
}

export interface ChainConfig {
  /** Null leaves it unsaid. False says that the chain has none, even if it once had. */
  readonly app: string | false | null;
  readonly params: Json;
  readonly submitTokenEnv: string | null;
  readonly readTokenEnv: string | null;
  readonly maxTxBytes: number;
  readonly batch: { readonly maxTxs: number; readonly maxDelayMs: number };
  readonly block: {
    readonly maxTxs: number;
    readonly maxBytes: number;
    readonly maxGas: number;
    readonly timeMs: number;
    readonly txTimeoutMs: number;
  };
  readonly settlement: SettlementConfig;
  readonly archive: ArchiveConfig;
  readonly retired: boolean;
}

export interface FollowConfig {
  readonly rpc: string | null;
  readonly rpcEnv: string | null;
  readonly chainId: number;
  readonly startBlock: number | null;
  readonly pollMs: number;
  readonly readTokenEnv: string | null;
  readonly archive: ArchiveConfig;
  readonly retired: boolean;
}

export interface LimitsConfig {
  /** Bytes admitted and not yet durable. */
  readonly admittedBytes: number;
  readonly streams: number;
  readonly waitingRequests: number;
  readonly chains: number;
}

export interface ClusterConfig {
  /** The client URLs of etcd's members. */
  readonly etcd: readonly string[];
  readonly name: string;
  /** The URL at which clients and other nodes reach this one. Only a read-only node may have none. */
  readonly advertise: string | null;
  readonly readOnly: boolean;
  /** How long a silent leader keeps its place. */
  readonly leaseSeconds: number;
  /** How much of the journal etcd may hold before submits are refused. */
  readonly tailBytes: number;
  readonly tls: {
    readonly caFile: string | null;
    readonly certFile: string | null;
    readonly keyFile: string | null;
  };
  readonly username: string | null;
  readonly passwordEnv: string | null;
}

/** A config with every default filled in and every path absolute. */
export interface Config {
  /** Null stands for `pawl.local/<key hash>`. */
  readonly origin: string | null;
  readonly keyFile: string | null;
  readonly cors: readonly string[];
  readonly chains: Readonly<Record<string, ChainConfig>>;
  readonly follow: Readonly<Record<string, FollowConfig>>;
  readonly limits: LimitsConfig;
  readonly cluster: ClusterConfig | null;
}

type Optional<T> = Json extends T
  ? unknown
  : T extends string | number | boolean | null | readonly unknown[]
    ? T
    : { readonly [Key in keyof T]?: Optional<T[Key]> };

/** A config as it is written: every key may be left out. */
export type ConfigInput = Optional<Config>;

/** The config, or the way the node was asked to start, is wrong. */
export class ConfigError extends Error {
  override readonly name = 'ConfigError';
}
