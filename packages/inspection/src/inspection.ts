import {
  batchMaker,
  blockProducer,
  chainInfo,
  chainsIn,
  definitionOf,
  DEFINITIONS,
  eventTypes,
  headsOf,
  signedBatches,
  signedBlocks,
  WITNESS_STREAM,
} from '@pawl/actors';
import type { HeaderTables, Place } from '@pawl/actors';
import type { Node } from '@pawl/node';
import { isHash, parseCount, PawlError } from '@pawl/protocol';
import type { ActorDetail, ActorOverview, ActorStatus, ChainDetail, EventPage } from '@pawl/protocol';
import type { Journey, Json, Moment, Overview } from '@pawl/protocol';
import { readBlockLine } from './block-line';
import { chartOf, transitionId } from './chart';
import { readEventPage, type EventQuery } from './event-pages';
import { downstream, flowsOf } from './flows';
import { MAX_SAMPLES } from './history';
import { findMilestones, readMoment } from './moments';
import type { Recorder } from './recorder';
import { ReplayCache } from './replay-cache';

const OVERVIEW_SAMPLES = 60;
const LISTED = 12;

const STOPPED = {
  state: 'stopped',
  health: 'stopped',
  mailbox: { messages: 0, bytes: 0 },
  lag: 0,
  restarts: 0,
  error: null,
} as const;

/** The answers to the inspector's questions. It only reads, and only what is durable. */
export class Inspection {
  private readonly replays: ReplayCache;

  constructor(
    private readonly node: Node,
    /** Null for a stopped node's directory. */
    private readonly recorder: Recorder | null,
  ) {
    this.replays = new ReplayCache(node.log.catalog);
  }

  overview(): Overview {
    const { node, recorder } = this;
    const status = node.status();
    const actors = this.actors(status.actors);
    return {
      ...status,
      stopped: recorder === null,
      eventTypes: eventTypes(),
      actors,
      flows: node.chainNames.flatMap((chain) => flowsOf(chain, actors, recorder)),
      samples: recorder?.history.samples(node.chainNames, OVERVIEW_SAMPLES) ?? [],
    };
  }

  actor(address: string): ActorDetail {
    const { durable } = this.node.log;
    const actor = this.actors(this.node.status().actors).find((each) => each.address === address);
    if (!actor)
      throw new PawlError('not_found', `there is no actor ${JSON.stringify(address.slice(0, 128))}`);
    const definition = definitionOf(actor.actor);
    const isMirrored = actor.chain !== null && this.node.sourceOf(actor.chain) !== null;
    const trace = this.recorder?.traces.get(address);
    const taken = Array.from(
      trace?.taken.perSecond() ?? [],
      ([each, rate]) => [transitionId(each), rate] as const,
    );
    return {
      address,
      chart: chartOf((isMirrored && definition.mirror?.machine) || definition.machine),
      active: trace && actor.state !== actor.health ? trace.active.map(({ id }) => id) : [],
      taken: Object.fromEntries(taken),
      offset: durable.offset,
      state: (durable.byAddress.get(address) ?? initialState(actor.actor)) as Json,
      steps: trace?.recentSteps() ?? [],
    };
  }

  events(query: EventQuery): Promise<EventPage> {
    const { log } = this.node;
    if (query.chain !== undefined && query.chain !== WITNESS_STREAM) this.node.chain(query.chain);
    return log.read((view) => readEventPage(view, log.catalog, query));
  }

  async moment(offset: number): Promise<Moment> {
    const moment = await this.node.log.read((view) => readMoment(view, this.replays, offset));
    // An actor that has recorded nothing yet is in its initial state.
    const states = this.actorsAtRest().map(({ actor, chain }): [string, Json] => {
      const address = addressIn(chain, actor);
      return [address, moment.states[address] ?? initialState(actor)];
    });
    return { ...moment, states: Object.fromEntries(states.filter(([, state]) => state !== null)) };
  }

  /** Lists the blocks and batches below these numbers, or else the newest. */
  chain(name: string, below: { readonly blocks?: number; readonly batches?: number }): Promise<ChainDetail> {
    const { node } = this;
    node.chain(name);
    return node.log.read(async (view, states) => {
      const { latest, pending } = states.of(blockProducer, name);
      const list = async <T extends Place>(
        headers: HeaderTables<T>,
        newest: Place | null,
        wanted = Infinity,
      ): Promise<T[]> => {
        const end = Math.min(wanted, newest ? newest.number + 1 : 0);
        const count = Math.min(end, LISTED);
        return count === 0 ? [] : (await headers.list(view, name, end - count, count)).reverse();
      };
      return {
        chain: { ...chainInfo(node, name), heads: headsOf(states, name) },
        line: await readBlockLine(view, states, name),
        pending,
        blocks: await list(signedBlocks, latest, below.blocks),
        batches: await list(signedBatches, states.of(batchMaker, name).latest, below.batches),
        samples: this.recorder?.history.samples([name], MAX_SAMPLES) ?? [],
      };
    });
  }

  /** By index, or by id. An id that `preferred` lacks is looked for on the other chains. Null if none has it. */
  async journey(preferred: string, query: string): Promise<Journey | null> {
    const { node } = this;
    const { log } = node;
    const names = isHash(query) ? [...new Set([preferred, ...node.chainNames])] : [preferred];
    for (const chain of names) {
      const index = isHash(query) ? await this.indexOf(chain, query) : parseCount(query);
      const [tx] = index === undefined ? [] : (await node.chain(chain).txs({ from: index, limit: 1 })).txs;
      if (!tx) continue;
      const reached = await log.read((view, states) =>
        findMilestones(view, this.replays, states, { chain, index: tx.index }),
      );
      return { chain, tx, state: await node.chain(chain).tx(tx.id), reached };
    }
    return null;
  }

  private indexOf(chain: string, id: string): Promise<number | undefined> {
    return this.node
      .chain(chain)
      .indexOf(id)
      .catch((error: unknown) => {
        if (error instanceof PawlError && error.code === 'not_found') return undefined;
        throw error;
      });
  }

  private actors(live: readonly ActorStatus[]): ActorOverview[] {
    const now = this.node.clock.now();
    return (live.length > 0 ? live : this.actorsAtRest()).toSorted(downstream).map((actor) => {
      const address = addressIn(actor.chain, actor.actor);
      const trace = actor.health === 'running' ? this.recorder?.traces.get(address) : undefined;
      return { ...actor, address, stuckMs: trace?.stuckMs(now) ?? null };
    });
  }

  /** The actors that this journal's chains would have, on a node that runs none. */
  private actorsAtRest(): ActorStatus[] {
    return DEFINITIONS.flatMap(({ model, scope }) =>
      chainsIn(scope, this.node.config).map((chain) => ({ chain, actor: model.kind, ...STOPPED })),
    );
  }
}

function addressIn(chain: string | null, kind: string): string {
  return chain === null ? kind : `${chain}/${kind}`;
}

function initialState(kind: string): Json {
  return definitionOf(kind).model.initial as Json;
}
