import type { AnyStateMachine, EventFromLogic, InputFrom } from 'xstate';
import { DurableActor, type ActorOptions, type Surroundings } from './durable-actor';
import { addressOf, type Model } from './model';
import { Waker } from './waker';

type PortsOf<Machine extends AnyStateMachine> =
  InputFrom<Machine> extends { ports: infer Ports } ? Ports : never;

export type SpawnOptions<Machine extends AnyStateMachine> = Omit<ActorOptions, 'machine' | 'ports'> & {
  readonly machine: Machine;
  readonly ports: PortsOf<Machine>;
  /** By event type, the nudge to send when one becomes durable: in the actor's stream, or in any if it has none. */
  readonly wakeOn?: Readonly<Record<string, EventFromLogic<Machine>>>;
  /** After waking it, let this long pass before the next time. The first after a lull is never delayed. */
  readonly restMs?: number;
};

/** The live actors that write to one event log. */
export class ActorSystem {
  private readonly living = new Map<string, DurableActor>();
  private readonly wakers = new Map<string | null, Map<string, Pick<Waker<never>, 'hear' | 'stop'>>>();
  private readonly stopListening: (() => void)[];
  private failed = false;

  constructor(private readonly surroundings: Surroundings) {
    const { log } = surroundings;
    this.stopListening = [
      log.journal.onFailure(() => {
        this.failed = true;
        for (const actor of this.actors) actor.abandon();
      }),
      log.subscribe(({ stream, event }) => {
        for (const scope of [stream, null])
          for (const waker of this.wakers.get(scope)?.values() ?? []) waker.hear(event.type);
      }),
    ];
  }

  get actors(): DurableActor[] {
    return [...this.living.values()];
  }

  /** The machine starts once the caller's synchronous stretch ends, so actors may refer to each other. */
  spawn<Machine extends AnyStateMachine>(
    options: SpawnOptions<Machine>,
  ): DurableActor<EventFromLogic<Machine>> {
    const { model, stream, wakeOn, restMs = 0 } = options;
    const address = addressOf(model, stream);
    if ((this.living.get(address)?.health ?? 'stopped') !== 'stopped') {
      throw new Error(`${address} is already running, and an actor's state has one writer`);
    }
    const actor = new DurableActor<EventFromLogic<Machine>>(options, this.surroundings);
    this.living.set(address, actor as DurableActor);
    if (this.failed) actor.abandon();
    if (wakeOn && Object.keys(wakeOn).length > 0) {
      const waker = new Waker(wakeOn, restMs, this.surroundings.clock, (nudge) => actor.nudge(nudge));
      this.wakers.set(stream, new Map(this.wakers.get(stream)).set(address, waker));
    }
    return actor;
  }

  /** Stops one actor, if it was spawned, so that another can take its address. */
  remove(model: Model, stream: string | null): void {
    const address = addressOf(model, stream);
    this.living.get(address)?.stop();
    this.living.delete(address);
    this.wakers.get(stream)?.get(address)?.stop();
    this.wakers.get(stream)?.delete(address);
  }

  stop(): void {
    for (const actor of this.actors) actor.stop();
    for (const wakers of this.wakers.values()) for (const waker of wakers.values()) waker.stop();
    this.wakers.clear();
    // A commit still in flight may fail, and its requests must hear of that.
    const letGo = (): void => this.stopListening.forEach((stop) => stop());
    this.surroundings.log.journal.settled().then(letGo, letGo);
  }
}
