// The node as a whole, and its actors.
import { batchMaker, blockLog, blockProducer, mirror } from '@pawl/actors';
import { chainsIn, definitionOf, DEFINITIONS, eventTypes } from '@pawl/actors';
import type { Node } from '@pawl/node';
import { PawlError } from '@pawl/protocol';
import type { ActorDetail, ActorOverview, ActorStatus, ChainOverview, Json } from '@pawl/protocol';
import type { NodeStatus, Overview } from '@pawl/protocol';
import { chartOf, transitionId } from './chart';
import { downstream, flowsOf } from './flows';
import type { Recorder } from './recorder';

const OVERVIEW_SAMPLES = 60;

const STOPPED = {
  state: 'stopped',
  health: 'stopped',
  mailbox: { messages: 0, bytes: 0 },
  lag: 0,
  restarts: 0,
  error: null,
} as const;

export function overviewOf(node: Node, recorder: Recorder | null): Overview {
  const status = node.status();
  const actors = actorsOf(node, recorder, status.actors);
  return {
    ...status,
    stopped: recorder === null,
    chains: status.chains.map((chain) => chainOverview(node, chain, recorder === null)),
    eventTypes: eventTypes(),
    actors,
    flows: node.chainNames.flatMap((chain) => flowsOf(chain, actors, recorder)),
    samples: recorder?.history.samples(node.chainNames, OVERVIEW_SAMPLES) ?? [],
  };
}

function chainOverview(node: Node, status: NodeStatus['chains'][number], isStopped: boolean): ChainOverview {
  const { durable } = node.log;
  const { name, paused, mirrored } = status;
  const settings = node.config.chains[name];
  const isOpen = settings && !settings.retired && !paused && !mirrored && node.writeRefusal === null;
  const tokenVariable = settings?.submitTokenEnv ?? (settings?.submitTokenFile ? 'PAWL_TOKEN' : null);
  return {
    ...status,
    pending: durable.of(blockProducer, name).pending,
    lastBatch: durable.of(batchMaker, name).latest?.number ?? null,
    hasRoots: Boolean(settings?.stateRoots ?? durable.of(blockLog, name).newestRoot),
    isRetired: !isStopped && Boolean((settings ?? node.config.follow[name])?.retired),
    isCopy: durable.of(mirror, name).isCopy,
    submit: isOpen ? { tokenVariable } : null,
  };
}

export function actorDetail(node: Node, recorder: Recorder | null, address: string): ActorDetail {
  const { durable } = node.log;
  const actor = actorsOf(node, recorder).find((each) => each.address === address);
  if (!actor) throw new PawlError('not_found', `there is no actor ${JSON.stringify(address.slice(0, 128))}`);
  const definition = definitionOf(actor.actor);
  const isMirrored = actor.chain !== null && node.sourceOf(actor.chain) !== null;
  const trace = recorder?.traces.get(address);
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
    state: (durable.byAddress.get(address) ?? definition.model.initial) as Json,
    steps: trace?.recentSteps() ?? [],
  };
}

export function actorsOf(
  node: Node,
  recorder: Recorder | null,
  live = node.status().actors,
): ActorOverview[] {
  const now = node.clock.now();
  return (live.length > 0 ? live : actorsAtRest(node)).toSorted(downstream).map((actor) => {
    const address = addressOf(actor);
    const trace = actor.health === 'running' ? recorder?.traces.get(address) : undefined;
    // A retired chain's block-producer says why it does not execute, which is no trouble while nothing waits.
    const isResting =
      actor.state === 'held' && actor.lag === 0 && node.config.chains[actor.chain ?? '']?.retired;
    return { ...actor, ...(isResting && { error: null }), address, stuckMs: trace?.stuckMs(now) ?? null };
  });
}

/** By address, the state of each actor that keeps one, before it has recorded anything. */
export function initialStates(node: Node): Record<string, Json> {
  const all = actorsAtRest(node).map((each) => [addressOf(each), definitionOf(each.actor).model.initial]);
  return Object.fromEntries(all.filter(([, state]) => state !== null)) as Record<string, Json>;
}

/** The actors that this journal's chains would have, on a node that runs none. */
function actorsAtRest({ config }: Node): ActorStatus[] {
  return DEFINITIONS.flatMap(({ model, scope }) =>
    chainsIn(scope, config).map((chain) => ({ chain, actor: model.kind, ...STOPPED })),
  );
}

function addressOf({ chain, actor }: ActorStatus): string {
  return chain === null ? actor : `${chain}/${actor}`;
}
