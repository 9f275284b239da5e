import { progressOf, settler, type Progress } from '@pawl/actors';
import type { AppRunner } from '@pawl/app-host';
import { rootMessage } from '@pawl/journal';
import { PawlError } from '@pawl/protocol';
import { ActorSystem } from '@pawl/runtime';
import type { Core } from '../core';
import { startApp } from './apps';
import { startBlocks, type Blocks } from './blocks';
import type { WriterContext, WriterPorts } from './context';
import { followedChains, startHeads, type HeadWriters } from './heads';
import { identityOf } from './identity';
import { startOrdering, startSequencer, type Ordering } from './ordering';
import { startPruning } from './pruning';
import { openAccounts, startSettlement, type Settlement } from './settlement';

const FLUSH_TIMEOUT_MS = 30_000;
/** Short enough that a failed actor does not keep a stopping node from closing cleanly. */
const DRAIN_TIMEOUT_MS = 5000;

export interface ChainWriters {
  readonly ordering: Ordering;
  readonly blocks: Blocks;
  readonly settlement: Settlement;
}

/** The live actors of a node. A node that only serves reads has none. */
export class Writers {
  private readonly chains = new Map<string, ChainWriters>();
  private readonly apps = new Map<string, AppRunner | null>();
  private readonly stopping = new AbortController();
  private heads: HeadWriters | null = null;

  private constructor(private readonly context: WriterContext) {}

  /** Resolves once every chain has its genesis. */
  static async start(core: Core, ports: WriterPorts): Promise<Writers> {
    const { log, clock, logger } = core;
    const onCrash = (actor: string, error: unknown): void =>
      logger.error('An actor crashed, and will be restarted', { actor, error: rootMessage(error) });
    const system = new ActorSystem({ log, clock, inspect: ports.inspect, onCrash });
    const writers = new Writers({ ...core, ...ports, system });
    try {
      await writers.spawnAll();
    } catch (error) {
      await writers.stop();
      throw error;
    }
    return writers;
  }

  get system(): ActorSystem {
    return this.context.system;
  }

  of(chain: string): ChainWriters {
    const writers = this.chains.get(chain);
    if (!writers)
      throw new PawlError('invalid', `"${chain}" is followed, and this node does not sequence it`);
    return writers;
  }

  async flush(chain: string): Promise<void> {
    const { log, watcher } = this.context;
    const end = progressOf(log.durable, chain).sequenced;
    this.of(chain).ordering.flush(end);
    this.of(chain).blocks.flush(end);
    const caughtUp = ({ batched, sealed }: Progress): boolean => batched >= end && sealed >= end;
    const flushed = await watcher.until(chain, (states) => caughtUp(progressOf(states, chain)), {
      timeoutMs: FLUSH_TIMEOUT_MS,
    });
    if (!flushed)
      throw new PawlError(
        'unavailable',
        `"${chain}" has not caught up with index ${end}; see the actors' status`,
      );
  }

  /** Batches what is sequenced and seals what has executed, for a node that takes no more. */
  async drain(): Promise<void> {
    const { log, watcher } = this.context;
    this.heads?.stopFollowing();
    await Promise.all(
      Array.from(this.chains, ([chain, { ordering, blocks }]) => {
        const end = progressOf(log.durable, chain).sequenced;
        ordering.flush(end);
        const batching = watcher.until(chain, (states) => progressOf(states, chain).batched >= end, {
          timeoutMs: DRAIN_TIMEOUT_MS,
        });
        return Promise.all([batching, blocks.drain()]);
      }),
    );
  }

  async stop(): Promise<void> {
    this.stopping.abort();
    this.system.stop();
    for (const app of this.apps.values()) app?.close();
  }

  private async spawnAll(): Promise<void> {
    const { context } = this;
    const { config, signer, watcher, ids } = context;
    // Every chain is checked before any writes.
    const chains = Object.entries(config.chains).map(([name, chain]) => ({
      name,
      chain,
      identity: identityOf(context, signer, name),
    }));
    const followed = followedChains(context);
    const accounts = await openAccounts(context, this.stopping.signal);
    for (const { name, chain, identity } of chains)
      this.apps.set(name, await startApp(context, name, chain, identity.origin));
    const created = await Promise.all(
      chains.map(async (each) => ({
        ...each,
        sequencer: await startSequencer(context, each.name, each.identity),
      })),
    );
    for (const { name, chain, identity, sequencer } of created) {
      const app = this.apps.get(name) ?? null;
      const screening = {
        findSuspects: ids.startFilter(name),
        lookUp: (packed: Uint8Array) => ids.of(name).find(packed),
        check: app?.check,
      };
      const ordering = startOrdering(context, name, chain, identity, sequencer, screening);
      const blocks = startBlocks(context, name, chain, identity.origin, app);
      const settlement = startSettlement(context, name, chain.settlement, accounts.get(name), ordering);
      this.chains.set(name, { ordering, blocks, settlement });
    }
    this.heads = startHeads(context, followed);
    for (const [name, { archive }] of Object.entries({ ...config.chains, ...config.follow }))
      startPruning(context, name, archive);
    for (const { blocks } of this.chains.values()) await blocks.recovered;
    // Block 0 is settled once it is sealed and batched.
    for (const { name } of chains)
      await watcher.until(name, (states) => states.of(settler, name).safe !== null);
    await this.heads.started();
  }
}
