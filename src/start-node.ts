import { resolve } from 'node:path';
import { explainDenial } from '@pawl/journal';
import { createLogger, loadConfig, nameInKey, parseConfig } from '@pawl/node';
import type { Config, ConfigInput, Logger, LogLevel, NodeChain } from '@pawl/node';
import { ConfigError, type NodeStatus } from '@pawl/protocol';
import { Listener, readChainTokens, serve } from '@pawl/server';
import type { InspectionEvent, Observer } from 'xstate';
import { lastingChain } from './lasting-chain';
import { openNode, type OpenNode } from './open-node';

export interface HttpOptions {
  /** 127.0.0.1 unless given. */
  readonly host?: string;
  /** 7340 unless given; 0 picks a free one. */
  readonly port?: number;
  /** Also serves the inspector, at `/inspector/` and to this machine alone. */
  readonly inspector?: boolean;
}

export interface StartNodeOptions {
  /** The data directory, `.pawl` unless given. It is made if it does not exist. */
  readonly data?: string;
  /** What a config file would hold. Its paths are relative to the working directory. */
  readonly config?: ConfigInput;
  readonly configFile?: string;
  /** The path of the app of the only chain, or else of `main`. */
  readonly app?: string;
  /** Signs on in a directory that was restored, repaired with loss, or left by its cluster. Without it, such a node serves read-only. */
  readonly acceptFork?: boolean;
  /** Refuses to found a chain, so that a wrong path or a missing volume cannot begin a second history. */
  readonly existing?: boolean;
  readonly http?: boolean | HttpOptions;
  /** Takes the place of the node's own logger, which writes to stderr from `logLevel` up. */
  readonly logger?: Logger;
  readonly logLevel?: LogLevel;
  /** XState's `inspect` option, for every actor. */
  readonly inspect?: Observer<InspectionEvent> | ((event: InspectionEvent) => void);
}

export interface RunningNode {
  /** Null without HTTP. */
  readonly url: string | null;
  readonly adminToken: string;
  chain(name?: string): NodeChain;
  status(): NodeStatus;
  /** Settles when the node has stopped: rejected, with the cause, if it could not go on. */
  readonly closed: Promise<void>;
  /** Refuses submits, answers those admitted, batches and seals, ends waits and streams, and closes the journal. */
  close(): Promise<void>;
}

/** Runs a node in this process. It resolves once the node has recovered and takes transactions. */
export async function startNode(options: StartNodeOptions = {}): Promise<RunningNode> {
  const { data = '.pawl', http = false, inspect, acceptFork, existing } = options;
  const logger = options.logger ?? createLogger(options.logLevel);
  const config = withApp(await configOf(options, logger), options.app);
  // What is most often wrong is tried first, while nothing has been created.
  const tokens = http ? readChainTokens(config) : new Map<string, never>();
  const listener = http ? await Listener.bind(http === true ? {} : http) : null;

  const inspector = typeof http === 'object' && http.inspector;

  let opened: OpenNode | undefined;
  try {
    opened = await openNode({ data, config, logger, inspect, inspector, acceptFork, existing });
    if (listener) await serve(listener, opened, tokens);
  } catch (error) {
    await listener?.close();
    await opened?.lifecycle.close();
    throw explainDenial(error, resolve(data));
  }

  const { lifecycle, adminToken } = opened;
  const closed = lifecycle.closed.finally(() => listener?.close());
  closed.catch(() => undefined); // The node has logged the cause, for a host that does not listen.
  return {
    url: listener?.url ?? null,
    adminToken,
    chain: (name = 'main') => (config.cluster ? lastingChain(opened, name) : opened.node.chain(name)),
    status: () => opened.node.status(),
    closed,
    async close() {
      try {
        await lifecycle.drain();
      } finally {
        await listener?.drain();
        // A leader gives up its lease here, which must not wait for idle connections.
        await lifecycle.close().finally(() => listener?.close());
      }
    },
  };
}

async function configOf({ config, configFile }: StartNodeOptions, logger: Logger): Promise<Config> {
  if (configFile === undefined) return parseConfig(config);
  if (config !== undefined) throw new ConfigError('Give either config or configFile, not both');
  return loadConfig(configFile, logger);
}

function withApp(config: Config, app: string | undefined): Config {
  if (app === undefined) return config;
  if (typeof app !== 'string' || app === '')
    throw new ConfigError('app must be the path of a module, since an app runs in a thread of its own');
  const [first = 'main', ...others] = Object.keys(config.chains);
  const name = others.length === 0 ? first : 'main';
  const chain = config.chains[name];
  if (!chain)
    throw new ConfigError('The config has no chain "main" to run the app; set chains.NAME.app instead');
  if (chain.mirror && nameInKey(chain.mirror.verifierKey) !== name)
    throw new ConfigError(
      `An app sees its chain's name, so the mirror "${name}" must be named as in its key`,
    );
  return { ...config, chains: { ...config.chains, [name]: { ...chain, app: resolve(app) } } };
}
