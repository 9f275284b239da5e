import { sequencer } from '@pawl/actors';
import type { Node } from '@pawl/node';
import { addressOf, type JournalEvent } from '@pawl/runtime';
import type { AnyActorRef, AnyMachineSnapshot, InspectionEvent } from 'xstate';
import { History } from './history';
import { Tally } from './tally';
import { Trace } from './trace';

const TICK_MS = 1000;

/** Watches a running node for its inspector. Its work and memory are the same whether or not a page is open. */
export class Recorder {
  /** By address. */
  readonly traces = new Map<string, Trace>();
  /** By chain, the types of its durable events. */
  readonly recorded = new Map<string, Tally<string>>();
  readonly history: History;
  readonly stop: () => void;
  private lastTick = performance.now();

  constructor(private readonly node: Node) {
    this.history = new History(this.sizes());
    const stopListening = node.log.subscribe((entry) => this.onDurable(entry));
    const timer = setInterval(() => this.tick(), TICK_MS).unref();
    this.stop = () => (stopListening(), clearInterval(timer));
  }

  /** For XState's `inspect` option. */
  observe(seen: InspectionEvent): void {
    if (seen.type === '@xstate.action' || seen.type === '@xstate.actor') return;
    const actor = seen.actorRef as AnyActorRef;
    if (actor._parent) return; // It is a piece of I/O, which its invoker's steps account for.
    const trace = this.traces.get(actor.id) ?? new Trace();
    this.traces.set(actor.id, trace);
    if (seen.type === '@xstate.microstep') return trace.onTransitions(seen._transitions);
    const snapshot = actor.getSnapshot() as AnyMachineSnapshot;
    if (snapshot.status !== 'active') return;
    // What the journal gains between a message and the snapshot after it is that step's.
    const { clock, log } = this.node;
    if (seen.type === '@xstate.event') trace.onMessage(seen.event.type, log.journal.high, clock.now());
    else if (seen.type === '@xstate.snapshot') trace.onHandled(snapshot, log.journal.high);
  }

  private onDurable({ offset, stream, actor, event }: JournalEvent): void {
    this.traces.get(addressOf(this.node.log.catalog.model(actor), stream))?.onDurable(offset, event.type);
    const tally = this.recorded.get(stream) ?? new Tally();
    this.recorded.set(stream, tally);
    tally.add(event.type);
  }

  private tick(): void {
    const now = performance.now();
    const seconds = (now - this.lastTick) / 1000;
    this.lastTick = now;
    for (const { received, taken } of this.traces.values()) {
      received.tick(seconds);
      taken.tick(seconds);
    }
    for (const tally of this.recorded.values()) tally.tick(seconds);
    this.history.tick(this.node.clock.now(), seconds, this.sizes());
  }

  private sizes(): Map<string, number> {
    const { config, log } = this.node;
    return new Map(Object.keys(config.chains).map((name) => [name, log.durable.of(sequencer, name).size]));
  }
}
