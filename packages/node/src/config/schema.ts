import * as Schema from '@effect/schema/Schema';
import { STATE_CACHE_BYTES } from '@pawl/app-host';
import { isOrigin, MAX_TX_BYTES, type Json } from '@pawl/protocol';
import { field, flag, integer, list, named, oneOf, orNull, section, text } from './fields';
import { checkInboxes, inbox } from './inbox';
import { checkMirrors, mirror } from './mirror';
import { objectStore } from './object-store';
import { ANY, DAY_MS, isBareUrl, isHttpUrl, isVariable, readJson, variable } from './values';
import { witnessedLogs, witnessName } from './witness';

const MiB = 1024 * 1024;
const CHAIN_NAME = /^[a-z0-9][a-z0-9_-]{0,62}$/;

// A key pasted here by mistake, as PEM or as its line of base64, would be repeated in the error that no such file exists.
const isPath = (value: string): boolean => value !== '' && !/-----BEGIN|^MC4CAQAw/.test(value);
const path = text('the path of a file', isPath, null);
const url = text('an http or https URL', isHttpUrl, null);

/** Tips on a rollup are far below one gwei, so this takes a fraction. */
function readGwei(value: unknown): number | undefined {
  const number = typeof value === 'string' && /^\d+(\.\d+)?$/.test(value.trim()) ? Number(value) : value;
  return typeof number === 'number' && number >= 0 && number <= ANY ? number : undefined;
}

function readAddress(value: unknown): string | undefined {
  return typeof value === 'string' && /^0x[0-9a-f]{40}$/i.test(value) ? value.toLowerCase() : undefined;
}

/** The depth at which a block of an EVM chain is final. Null leaves that to its node's tags. */
const confirmations = integer(0, ANY, null);

function needsOneRpc({ rpc, rpcEnv }: Readonly<Record<'rpc' | 'rpcEnv', string | null>>): string | true {
  return (rpc === null) !== (rpcEnv === null) || 'needs either rpc or rpcEnv';
}

const settlement = section({
  kind: oneOf(['local', 'manual', 'evm', 'quorum'], 'local'),
  /** For `local`. */
  finalizeAfterMs: integer(0, 21 * DAY_MS, 1000),
  /** For `evm`: the RPC URL, or the variable that holds it, and the variable that holds the key. */
  rpc: url,
  rpcEnv: variable,
  // A key pasted here by mistake would pass for a name, and be repeated in errors.
  keyEnv: text(
    'the name of an environment variable, not the key',
    (value) => isVariable(value) && !/^[0-9a-f]{64}$/i.test(value),
    null,
  ),
  /** For `evm`: the settlement contract. YAML reads 0x… without quotes as a number, and loses most of its digits. */
  contract: field<string | null>("an address in quotes: '0x' and 40 hex digits", readAddress, null),
  /** For `evm`: the least time between two posts. Null suits it to how long that chain's finality takes. */
  intervalMs: integer(0, DAY_MS, null),
  /** For `evm`: the pause between two looks at that chain. */
  pollMs: integer(1, DAY_MS, 1000),
  /** For `evm`. Null stands for the chain of the first contact. */
  chainId: integer(1, ANY, null),
  /** For `evm`: the most that a post offers for a unit of gas. */
  maxFeeGwei: integer(1, ANY, 1000),
  /** For `evm`: the least tip that a post offers for a unit of gas. */
  minTipGwei: field('a number of at least 0', readGwei, 0),
  confirmations,
});
export type SettlementSettings = typeof settlement.Type;

function checkSettlement(settlement: SettlementSettings, retired: boolean): string | true {
  const { kind, rpc, rpcEnv, keyEnv, contract, chainId, confirmations, minTipGwei, maxFeeGwei } = settlement;
  if (kind !== 'evm')
    return (
      (rpc ?? rpcEnv ?? keyEnv ?? contract ?? chainId ?? confirmations) === null ||
      'has settings that need "kind: evm"'
    );
  if (minTipGwei > maxFeeGwei) return 'has a minTipGwei above its maxFeeGwei';
  return retired || (keyEnv === null ? 'needs keyEnv' : needsOneRpc(settlement));
}

const archive = section({
  keepBytes: integer(0, ANY, 256 * MiB),
  segmentBytes: integer(1, 4096 * MiB, 64 * MiB),
});

const chain = section({
  /** Null leaves it unsaid. False says that the chain has none, even if it once had. */
  app: field<string | false | null>(
    'a path, or false for none',
    (value) => (value === false || (typeof value === 'string' && value !== '') ? value : undefined),
    null,
  ),
  params: field<Json>('plain JSON', readJson, {}),
  appHost: section({
    cacheBytes: integer(0, 2048 * MiB, STATE_CACHE_BYTES),
    idleMs: integer(1000, 24 * DAY_MS, 60_000),
    readAhead: flag(true),
  }),
  submitTokenEnv: variable,
  submitTokenFile: path,
  readTokenEnv: variable,
  readTokenFile: path,
  publicCheckpoints: flag(false),
  maxTxBytes: integer(1, MAX_TX_BYTES, 128 * 1024),
  maxUnexecutedTxs: integer(1, ANY, null),
  mempool: orNull(
    section({
      windowMs: integer(0, 10_000, 0),
      holdMs: integer(0, DAY_MS, 1000),
      maxHeld: integer(0, 1_000_000, 10_000),
    }),
  ),
  inbox,
  batch: section({
    maxTxs: integer(1, 1_000_000, 10_000),
    maxDelayMs: integer(0, DAY_MS, 200),
  }),
  block: section({
    maxTxs: integer(1, 1_000_000, 10_000),
    maxBytes: integer(1, ANY, 8 * MiB),
    maxGas: integer(1, ANY, 30_000_000),
    timeMs: integer(0, DAY_MS, 1000),
    txTimeoutMs: integer(1, DAY_MS, 1000),
  }),
  stateRoots: orNull(section({ everyMs: integer(0, DAY_MS, 1000) })),
  witnesses: orNull(section({ policy: text('the path of a policy file', isPath) })),
  settlement,
  mirror,
  archive,
  retired: flag(false),
}).pipe(
  Schema.filter((each) => {
    if (each.settlement.kind === 'quorum' && each.witnesses === null)
      return { path: ['settlement'], message: 'has "kind: quorum", so the chain needs witnesses.policy' };
    const message = checkSettlement(each.settlement, each.retired);
    return message === true || { path: ['settlement'], message };
  }),
);
export type ChainSettings = typeof chain.Type;

const followed = section({
  rpc: url,
  rpcEnv: variable,
  chainId: integer(1, ANY),
  startBlock: integer(0, ANY, null),
  confirmations,
  pollMs: integer(1, DAY_MS, 1000),
  readTokenEnv: variable,
  readTokenFile: path,
  archive,
  retired: flag(false),
}).pipe(Schema.filter((each) => each.retired || needsOneRpc(each)));
export type FollowConfig = typeof followed.Type;

const cluster = section({
  /** The client URLs of etcd's members. */
  etcd: list(
    text(
      'a URL such as http://10.0.0.1:2379, with a port and no path',
      (value) => isBareUrl(value) && /^\w+:\/\/[^/]+:\d+\/?$/.test(value),
    ),
  ),
  name: text(`a name that matches ${CHAIN_NAME.source}`, (value) => CHAIN_NAME.test(value), 'pawl'),
  /** The URL at which clients and other nodes reach this one. Only a read-only node may have none. */
  advertise: text('a URL such as http://10.0.0.1:7340, with no credentials or query', isBareUrl, null),
  /** The variable that holds it, so that all members can share one config file. */
  advertiseEnv: variable,
  readOnly: flag(false),
  /** Passes a write on to the leader, in place of a redirect. */
  forwardWrites: flag(false),
  /** How long a silent leader keeps its place. */
  leaseSeconds: integer(2, 600, 5),
  /** How much of the journal etcd may hold before submits are refused. */
  tailBytes: integer(MiB, 4096 * MiB, 256 * MiB),
  tls: section({ caFile: path, certFile: path, keyFile: path }),
  username: text('the name of an etcd user', (value) => value !== '', null),
  passwordEnv: variable,
}).pipe(
  Schema.filter(({ etcd, advertise, advertiseEnv, readOnly, tls, username, passwordEnv }) => {
    if (etcd.length === 0) return "needs etcd, a list of the client URLs of etcd's members";
    if (advertise !== null && advertiseEnv !== null) return 'has both advertise and advertiseEnv';
    if ((advertise ?? advertiseEnv) === null && !readOnly)
      return 'needs advertise, the URL at which others reach this node';
    if ((tls.certFile === null) !== (tls.keyFile === null)) return 'needs both tls.certFile and tls.keyFile';
    if ((username === null) !== (passwordEnv === null)) return 'needs both username and passwordEnv';
    const isPlain = etcd.some((each) => each.startsWith('http:'));
    if (isPlain && etcd.some((each) => each.startsWith('https:'))) return 'mixes http and https under etcd';
    return !isPlain || (tls.caFile ?? tls.certFile) === null || 'has tls, so every etcd URL must be https';
  }),
);
export type ClusterConfig = typeof cluster.Type;

const witness = section({ name: witnessName, keyFile: path, logs: witnessedLogs, archive });
export type WitnessConfig = typeof witness.Type;

export const SettingsSchema = section({
  /** Null stands for `pawl.local/<key hash>`. */
  origin: text('a name such as example.com/log, without spaces or "+"', isOrigin, null),
  keyFile: path,
  adminTokenFile: path,
  metricsTokenFile: path,
  cors: list(
    text(
      '"*" or an origin such as https://app.example, with no path',
      (value) => value === '*' || (isHttpUrl(value) && new URL(value).origin === value),
    ),
  ),
  chains: named(CHAIN_NAME, chain, { main: {} }),
  follow: named(CHAIN_NAME, followed, {}),
  limits: section({
    /** Bytes admitted and not yet durable. */
    admittedBytes: integer(MiB, ANY, 64 * MiB),
    streams: integer(1, ANY, 1000),
    waitingRequests: integer(1, ANY, 10_000),
    chains: integer(1, ANY, 100),
  }),
  cluster: orNull(cluster),
  witness: orNull(witness),
  objectStore: orNull(objectStore),
}).pipe(
  Schema.filter(({ chains, follow, limits }) => {
    const twice = Object.keys(follow).find((name) => Object.hasOwn(chains, name));
    if (twice) return { path: ['follow', twice], message: 'has the name of a chain under "chains"' };
    const count = Object.keys(chains).length + Object.keys(follow).length;
    return (
      count <= limits.chains || {
        path: ['chains'],
        message: `has ${count} chains, and limits.chains is ${limits.chains}`,
      }
    );
  }),
  Schema.filter(checkInboxes),
  Schema.filter(
    ({ cluster, witness }) =>
      cluster?.readOnly !== false ||
      witness?.keyFile !== null || {
        path: ['witness'],
        message: 'needs keyFile in a cluster, with the same key on every node that may lead',
      },
  ),
  Schema.filter(checkMirrors),
);
/** Every setting, with its default filled in. */
export type Settings = typeof SettingsSchema.Type;

type Optional<T> = Json extends T
  ? unknown
  : T extends string | number | boolean | null
    ? T
    : T extends readonly (infer Item)[]
      ? readonly Optional<Item>[]
      : { readonly [Key in keyof T]?: Optional<T[Key]> };

/** A config as it is written: every key may be left out. */
export type ConfigInput = Optional<Settings>;
