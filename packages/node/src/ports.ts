// The world outside, as actors meet it. This is where an actor's own port is opened.
import { identityOf, WITNESS_STREAM } from '@pawl/actors';
import type { CallWitness, Core, EvmReader, Identity, SettlementChain } from '@pawl/actors';
import type { StartRunner } from '@pawl/app-host';
import { readOverRpc, settleOverRpc } from '@pawl/evm';
import { ConfigError, type Signer } from '@pawl/protocol';
import type { EventLog, Inspect } from '@pawl/runtime';
import { appHostFor, openApp, type OpenApp } from './apps';
import { callWitnessOverHttp } from './call-witness';
import { requireEnv, requireRpcUrl, rpcSource } from './config/load';
import type { FollowConfig, WitnessConfig } from './config/schema';
import type { ChainConfig, Config, RpcSource } from './config/types';
import { openMirror, type MirrorAdapters, type MirroredPorts } from './mirror/ports';
import { KEY_FILE } from './secrets';

/** What a node's actors are started with. A simulator passes its own adapters. */
export interface Adapters extends MirrorAdapters {
  readonly signer: Signer;
  /** The key of the node's witness. It is needed if the config has `witness`. */
  readonly witnessSigner?: Signer;
  /** Loads an app: into child processes, unless this is given. */
  readonly startRunner?: StartRunner;
  /** For `evm` settlement: the account and the RPC that the config names, unless this is given. */
  readonly openSettlement?: (target: SettlementTarget) => Promise<SettlementChain>;
  /** Reads a followed chain: over JSON-RPC, unless this is given. */
  readonly readEvm?: (url: string) => EvmReader;
  /** Calls a chain's witnesses: over HTTP, unless this is given. */
  readonly callWitness?: CallWitness;
  readonly inspect?: Inspect;
}

export interface SettlementTarget {
  /** The name of the chain that is settled. */
  readonly chain: string;
  readonly rpc: RpcSource;
  readonly keyEnv: string;
  /** Aborts when the node stops. */
  readonly signal: AbortSignal;
}

export interface SequencedPorts extends OpenApp {
  readonly settings: ChainConfig;
  readonly limits: Config['limits'];
  readonly identity: Identity;
  readonly account: SettlementChain | null;
  readonly callWitness: CallWitness;
}

export interface FollowedPorts {
  readonly settings: FollowConfig;
  readonly evm: EvmReader | null;
}

export interface WitnessPorts {
  readonly settings: WitnessConfig;
  readonly witnessSigner: Signer;
}

export type StreamPorts = SequencedPorts | MirroredPorts | FollowedPorts | WitnessPorts;

/** By chain. It writes nothing, and all that it opens is closed when the signal aborts. */
export async function openPorts(
  core: Core,
  config: Config,
  adapters: Adapters,
  signal: AbortSignal,
): Promise<Map<string, StreamPorts>> {
  const { signer, readEvm = readOverRpc, openSettlement, callWitness = callWitnessOverHttp } = adapters;
  const startRunner = adapters.startRunner ?? appHostFor(config);
  const own = Object.entries(config.chains).filter(([, { mirror }]) => !mirror);
  const chains = own.map(([chain, settings]) => ({
    chain,
    settings,
    identity: chainIdentity(core.log, config, signer, chain),
  }));
  const { urls, accounts } = await openEvmSettings(config, signal, openSettlement);

  // All are waited for, so that none is left starting if one fails.
  const started = await Promise.allSettled(chains.map((each) => openApp(core, each, startRunner, signal)));

  const ports = new Map<string, StreamPorts>();
  for (const [at, { chain, settings, identity }] of chains.entries()) {
    const app = started[at];
    if (app?.status !== 'fulfilled') throw app?.reason;
    const account = accounts.get(chain) ?? null;
    ports.set(chain, { settings, limits: config.limits, identity, account, callWitness, ...app.value });
  }
  for (const [chain, { mirror, ...settings }] of Object.entries(config.chains))
    if (mirror)
      ports.set(
        chain,
        await openMirror(core, chain, { ...settings, mirror }, { ...adapters, startRunner }, signal),
      );
  for (const [chain, settings] of Object.entries(config.follow)) {
    const url = urls.get(chain);
    ports.set(chain, { settings, evm: url === undefined ? null : readEvm(url) });
  }
  if (config.witness) {
    const { witnessSigner } = adapters;
    if (!witnessSigner) throw new Error('The config has a witness, and the adapters have no witnessSigner');
    ports.set(WITNESS_STREAM, { settings: config.witness, witnessSigner });
  }
  return ports;
}

/** Throws unless the chain is new, or was made with this key and the config's origin. */
export function chainIdentity(
  log: EventLog,
  { origin, keyFile }: Config,
  signer: Signer,
  chain: string,
): Identity {
  return identityOf(log.durable, chain, signer, {
    origin,
    keyName: keyFile ?? `the data directory's ${KEY_FILE}`,
  });
}

/** By chain, the URLs to poll and the accounts to settle from. It makes no request. A retired chain has neither. */
export async function openEvmSettings(
  { chains, follow }: Config,
  signal: AbortSignal,
  open = openAccount,
): Promise<{ urls: Map<string, string>; accounts: Map<string, SettlementChain> }> {
  const urls = new Map<string, string>();
  for (const [chain, settings] of Object.entries(follow))
    if (!settings.retired) urls.set(chain, requireRpcUrl(rpcSource(settings), `follow.${chain}`));

  const accounts = new Map<string, SettlementChain>();
  for (const [chain, { settlement, retired, mirror }] of Object.entries(chains)) {
    if (settlement.kind !== 'evm' || !settlement.account || retired || mirror) continue;
    const account = await open({ chain, ...settlement.account, signal });
    // Two chains on one account would outbid each other for its nonces.
    const [other] = [...accounts].find(([, { address }]) => address === account.address) ?? [];
    if (other !== undefined)
      throw new ConfigError(
        `The chains "${other}" and "${chain}" both settle from ${account.address}. Give each its own key.`,
      );
    accounts.set(chain, account);
  }
  return { urls, accounts };
}

/** No error here repeats the key or the RPC's URL. */
async function openAccount({ chain, rpc, keyEnv, signal }: SettlementTarget): Promise<SettlementChain> {
  const setting = `chains.${chain}.settlement`;
  const account = await settleOverRpc(
    requireRpcUrl(rpc, setting),
    requireEnv(keyEnv, `${setting}.keyEnv`),
    signal,
  );
  if (account) return account;
  throw new ConfigError(
    `${setting}.keyEnv names ${keyEnv}, which must hold a secp256k1 private key: 64 hex digits`,
  );
}
