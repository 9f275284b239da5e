import {
  chainMonitor,
  chainMonitorMachine,
  headTracker,
  headTrackerMachine,
  readEvmHeader,
  sequencer,
  trackedIn,
} from '@pawl/actors';
import type { ChainMonitorMessage, HeadTrackerMessage } from '@pawl/actors';
import { keccak256, readOverRpc } from '@pawl/evm';
import { rootMessage } from '@pawl/journal';
import { ConfigError } from '@pawl/protocol';
import type { DurableActor } from '@pawl/runtime';
import { requireRpcUrl, rpcSource } from '../config/load';
import type { FollowConfig } from '../config/schema';
import type { Core } from '../core';
import type { WriterContext } from './context';

/** Requests for blocks from before the anchor that may wait for one monitor. */
const MAX_WAITING_FETCHES = 64;

/** The head-tracker, and a chain-monitor for each followed chain. */
export interface HeadWriters {
  /** Resolves once every sequenced chain has its six heads. */
  started(): Promise<void>;
  /** Stops the monitors, so that nothing waits for an RPC while the node stops. */
  stopFollowing(): void;
}

export interface FollowedChain {
  readonly name: string;
  readonly follow: FollowConfig;
  readonly url: string;
}

/** The chains to poll. It throws if the config does not fit the journal, and writes nothing. */
export function followedChains(core: Core): FollowedChain[] {
  refuseChangedChains(core);
  return Object.entries(core.config.follow)
    .filter(([, { retired }]) => !retired)
    .map(([name, follow]) => ({ name, follow, url: requireRpcUrl(rpcSource(follow), `follow.${name}`) }));
}

export function startHeads(context: WriterContext, followed: readonly FollowedChain[]): HeadWriters {
  const { system, log, config, watcher, oldBlocks } = context;
  const sequenced = Object.keys(config.chains);

  const tracker = system.spawn({
    model: headTracker,
    machine: headTrackerMachine,
    stream: null,
    ports: {
      sequenced,
      keccak256,
      read: (use) => log.read(use),
      settled: () => log.journal.settled(),
      // Until it comes, `blocked` says so and the head-tracker asks again.
      wantSource: (chain, block) => void oldBlocks.ensure(chain, block).catch(() => undefined),
    },
    wakeOn: { BlockSealed: { type: 'moved' }, BlocksSettled: { type: 'moved' } },
  });
  const monitors = followed.map((chain) => startMonitor(context, tracker, chain));

  return {
    async started() {
      for (const name of sequenced) await watcher.until(name, (states) => trackedIn(states, name) !== null);
    },
    stopFollowing: () => monitors.forEach((monitor) => monitor.stop()),
  };
}

function startMonitor(
  { system, log, logger, oldBlocks, readEvm = readOverRpc }: WriterContext,
  tracker: DurableActor<HeadTrackerMessage>,
  { name: chain, follow: { chainId, startBlock, pollMs }, url }: FollowedChain,
): DurableActor<ChainMonitorMessage> {
  let latest = 0;
  const monitor = system.spawn({
    model: chainMonitor,
    machine: chainMonitorMachine,
    stream: chain,
    ports: {
      chainId,
      startBlock,
      pollMs,
      evm: readEvm(url),
      tracked: () => trackedIn(log.durable, chain),
      stored: (number) => log.read((view) => readEvmHeader(view, chain, number)),
      // A monitor has one report on its way at a time, so these need no room in the mailbox.
      add: (addition) =>
        tracker.ask<null>((reply) => ({ type: 'add', chain, addition, reply }), { control: true }),
      revise(revision) {
        if (revision.kind === 'rewind')
          logger.warn('The followed chain reorganised', { chain, lastSharedBlock: revision.to.number });
        return tracker.ask<null>((reply) => ({ type: 'revise', chain, revision, reply }), { control: true });
      },
      onLatest: (number) => (latest = number),
      onTrouble(error, halted) {
        if (error === null) logger.info('The followed chain can be read again', { chain });
        else if (halted)
          logger.error('A finalized block changed, so the chain is followed no further', { chain, error });
        else logger.warn('The followed chain cannot be read, and will be tried again', { chain, error });
      },
    },
    mailbox: { messages: MAX_WAITING_FETCHES, bytes: Infinity },
    lag: () => Math.max(0, latest - (trackedIn(log.durable, chain)?.local.unsafe.number ?? latest)),
  });
  oldBlocks.serve(chain, (block) =>
    monitor.ask<string | null>((reply) => ({ type: 'fetch', block, reply })).catch(rootMessage),
  );
  return monitor;
}

/** A name stands for one chain for good: receipts point to its logs. */
export function refuseChangedChains({ log, config }: Core): void {
  const states = log.latest;
  for (const name of Object.keys(config.chains)) {
    if (trackedIn(states, name)?.followed)
      throw new ConfigError(
        `"${name}" is a followed chain in this data directory, so it belongs under "follow"`,
      );
  }
  const names = new Map<number, string>();
  for (const [name, { chainId }] of Object.entries(config.follow)) {
    const stored = trackedIn(states, name)?.followed?.chainId ?? chainId;
    if (states.of(sequencer, name).identity)
      throw new ConfigError(
        `"${name}" is a sequenced chain in this data directory, so it belongs under "chains"`,
      );
    if (stored !== chainId)
      throw new ConfigError(
        `follow.${name}.chainId is ${chainId}, but "${name}" is chain ${stored} in this data directory. Give the new chain a name of its own`,
      );
    if (names.has(chainId))
      throw new ConfigError(
        `follow.${name}.chainId is ${chainId}, and so is that of "${names.get(chainId)}"`,
      );
    names.set(chainId, name);
  }
}
