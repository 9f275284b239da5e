import { batchMaker, IdFilter } from '@pawl/actors';
import { rootMessage } from '@pawl/journal';
import { PawlError } from '@pawl/protocol';
import { ActorSystem } from '@pawl/runtime';
import type { Core } from '../core';
import { progressOf } from '../queries/progress';
import type { WriterContext, WriterPorts } from './context';
import { identityOf } from './identity';
import { knownIds } from './known-ids';
import { startOrdering, type Ordering } from './ordering';

const ID_FILTER_BYTES = 32 * 1024 * 1024;
const FLUSH_TIMEOUT_MS = 30_000;
/** Short enough that a failed actor does not keep a stopping node from closing cleanly. */
const DRAIN_TIMEOUT_MS = 5000;

export interface ChainWriters {
  readonly ordering: Ordering;
}

/** The live actors of a node. A node that only serves reads has none. */
export class Writers {
  private readonly chains = new Map<string, ChainWriters>();
  private readonly stopping = new AbortController();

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
    const flushed = await watcher.until(chain, (states) => progressOf(states, chain).batched >= end, {
      timeoutMs: FLUSH_TIMEOUT_MS,
    });
    if (!flushed)
      throw new PawlError(
        'unavailable',
        `"${chain}" has not caught up with index ${end}; see the actors' status`,
      );
  }

  /** Batches what is sequenced, for a node that takes no more. */
  async drain(): Promise<void> {
    const { log, watcher } = this.context;
    await Promise.all(
      Array.from(this.chains, ([chain, { ordering }]) => {
        const end = progressOf(log.durable, chain).sequenced;
        ordering.flush(end);
        return watcher.until(chain, (states) => progressOf(states, chain).batched >= end, {
          timeoutMs: DRAIN_TIMEOUT_MS,
        });
      }),
    );
  }

  async stop(): Promise<void> {
    this.stopping.abort();
    this.system.stop();
  }

  private async spawnAll(): Promise<void> {
    const { context } = this;
    const { config, signer, watcher, idFilterBytes = ID_FILTER_BYTES } = context;
    // Every chain is checked before any writes.
    const chains = Object.entries(config.chains).map(([name, chain]) => ({
      name,
      chain,
      identity: identityOf(context, signer, name),
    }));
    const filter = new IdFilter(idFilterBytes);
    for (const { name, chain, identity } of chains) {
      const ordering = startOrdering(
        context,
        name,
        chain,
        identity,
        knownIds(context, name, filter, this.stopping.signal),
      );
      this.chains.set(name, { ordering });
    }
    for (const { name } of chains)
      await watcher.until(name, (states) => states.of(batchMaker, name).latest !== null);
  }
}
