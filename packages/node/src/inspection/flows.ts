import type { ActorOverview, ActorStatus, Flow } from '@pawl/protocol';
import type { Recorder } from './recorder';

interface Wire {
  /** Kinds of actor. Null is the node's clients. */
  readonly from: string | null;
  readonly to: string;
  readonly label: string;
  /** It is counted by these messages as they arrive, or by these events, each of which sends one. */
  readonly messages?: readonly string[];
  readonly events?: readonly string[];
}

/** Who sends to whom. Actors know each other only through ports, so no machine says it; a test holds it to `wakeOn`. */
export const WIRES: readonly Wire[] = [
  { from: null, to: 'ingest', label: 'submit', messages: ['submit'] },
  { from: 'ingest', to: 'sequencer', label: 'sequence', messages: ['sequence'] },
  { from: 'sequencer', to: 'batch-maker', label: 'sequenced', events: ['TxsSequenced'] },
  { from: 'sequencer', to: 'block-producer', label: 'sequenced', events: ['TxsSequenced'] },
  { from: 'batch-maker', to: 'pruner', label: 'signed', events: ['BatchSigned'] },
  { from: 'batch-maker', to: 'settler', label: 'signed', events: ['BatchSigned'] },
  { from: 'block-producer', to: 'settler', label: 'sealed', events: ['BlockSealed'] },
  { from: 'block-producer', to: 'head-tracker', label: 'sealed', events: ['BlockSealed'] },
  { from: 'settler', to: 'head-tracker', label: 'settled', events: ['BlocksSettled'] },
  { from: 'head-tracker', to: 'pruner', label: 'moved', events: ['HeadsMoved', 'BlockObserved'] },
  {
    from: 'chain-monitor',
    to: 'head-tracker',
    label: 'observed',
    events: ['ChainAnchored', 'BlockObserved', 'SourceFetched', 'ChainRewound'],
  },
];

const ORDER = ['ingest', 'sequencer', 'batch-maker', 'block-producer', 'settler', 'chain-monitor', 'pruner'];

/** Sorts actors as a transaction meets them. */
export function downstream(a: ActorStatus, b: ActorStatus): number {
  return ORDER.indexOf(a.actor) - ORDER.indexOf(b.actor);
}

export function flowsOf(chain: string, actors: readonly ActorOverview[], recorder: Recorder | null): Flow[] {
  const within = actors.filter((each) => each.chain === chain || each.chain === null);
  const addressOf = (kind: string): string | undefined => within.find(({ actor }) => actor === kind)?.address;
  const recorded = recorder?.recorded.get(chain)?.perSecond();
  return WIRES.flatMap((wire) => {
    const [from, to] = [wire.from && addressOf(wire.from), addressOf(wire.to)];
    if (from === undefined || to === undefined) return [];
    const rates = wire.messages ? recorder?.traces.get(to)?.received.perSecond() : recorded;
    const types = wire.messages ?? wire.events ?? [];
    const perSecond = types.reduce((sum, type) => sum + (rates?.get(type) ?? 0), 0);
    return [{ chain, from, to, label: wire.label, perSecond }];
  });
}
