import { resolve } from 'node:path';
import { explainDenial } from '@pawl/journal';
import { createLogger } from '@pawl/node';
import type { ConfigInput, Logger, LogLevel, NodeChain } from '@pawl/node';
import type { NodeStatus, Reloaded } from '@pawl/protocol';
import { Listener, serve, type Serving } from '@pawl/server';
import type { InspectionEvent, Observer } from 'xstate';
import { ConfigSource } from './config-source';
import { lastingChain } from './lasting-chain';
import { openNode, type OpenNode } from './open-node';
import { Reloader } from './reloader';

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
  /**
   * Reads the config and the files that it names again, and applies all of it or nothing. A node that was started with
   * `config` takes the new one here. It rejects with a `ConfigError` that says what is wrong, or needs a restart.
   */
  reload(config?: ConfigInput): Promise<Reloaded>;
  /** Settles when the node has stopped: rejected, with the cause, if it could not go on. */
  readonly closed: Promise<void>;
  /** Refuses submits, answers those admitted, batches and seals, ends waits and streams, and closes the journal. */
  close(): Promise<void>;
}

/** Runs a node in this process. It resolves once the node has recovered and takes transactions. */
export async function startNode(options: StartNodeOptions = {}): Promise<RunningNode> {
  const { data = '.pawl', http = false, inspect, acceptFork } = options;
  const logger = options.logger ?? createLogger(options.logLevel);
  const source = new ConfigSource(options, logger);
  // What is most often wrong is tried first, while nothing has been created.
  const first = await source.read();
  const { config } = first;
  const existing = options.existing ? Object.keys(config.chains) : undefined;
  const listener = http ? await Listener.bind(http === true ? {} : http) : null;

  const inspector = typeof http === 'object' && http.inspector;

  let opened: OpenNode | undefined;
  let serving: Serving | undefined;
  const reloader = new Reloader(source, first, {
    logger,
    reloadNode: (...args) => (opened as OpenNode).lifecycle.reload(...args),
    onSwitch: ({ tokens }) => serving?.reconfigure(tokens),
  });
  try {
    opened = await openNode({ data, config, logger, inspect, inspector, acceptFork, existing });
    if (listener) serving = await serve(listener, Object.assign(opened, { reloader }), first.tokens);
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
    reload: (input) => reloader.reload(input),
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
