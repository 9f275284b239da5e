import type { AnyStateMachine, EventFromLogic, InputFrom } from 'xstate';
import { DurableActor, type ActorOptions, type Surroundings } from './durable-actor';
import { addressOf } from './model';

type PortsOf<Machine extends AnyStateMachine> =
  InputFrom<Machine> extends { ports: infer Ports } ? Ports : never;

export type SpawnOptions<Machine extends AnyStateMachine> = Omit<ActorOptions, 'machine' | 'ports'> & {
  readonly machine: Machine;
  readonly ports: PortsOf<Machine>;
  /** By event type, the nudge to send when one becomes durable: in the actor's stream, or in any if it has none. */
  readonly wakeOn?: Readonly<Record<string, EventFromLogic<Machine>>>;
};

/** The live actors that write to one event log. */
export class ActorSystem {
  private readonly living = new Map<string, DurableActor>();
  private readonly wakers = new Map<string | null, ((type: string) => void)[]>();
  private readonly news: { stream: string; type: string }[] = [];
  private readonly stopListening: (() => void)[];

  constructor(private readonly surroundings: Surroundings) {
    const { log, clock } = surroundings;
    this.stopListening = [
      log.journal.onFailure(() => this.actors.forEach((actor) => actor.abandon())),
      log.subscribe(({ stream, event }) => {
        // No caller waits for those downstream, so its answer goes out before they run.
        if (this.news.length === 0) (clock.defer ?? queueMicrotask)(() => this.wakeAll());
        this.news.push({ stream, type: event.type });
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
    const address = addressOf(options.model, options.stream);
    if ((this.living.get(address)?.health ?? 'stopped') !== 'stopped') {
      throw new Error(`${address} is already running, and an actor's state has one writer`);
    }
    const actor = new DurableActor<EventFromLogic<Machine>>(options, this.surroundings);
    this.living.set(address, actor as DurableActor);
    const wake = (type: string): void => {
      const nudge = options.wakeOn?.[type];
      if (nudge) actor.nudge(nudge);
    };
    this.wakers.set(options.stream, [...(this.wakers.get(options.stream) ?? []), wake]);
    return actor;
  }

  stop(): void {
    for (const actor of this.actors) actor.stop();
    // A commit still in flight may fail, and its requests must hear of that.
    const letGo = (): void => this.stopListening.forEach((stop) => stop());
    this.surroundings.log.journal.settled().then(letGo, letGo);
  }

  private wakeAll(): void {
    for (const { stream, type } of this.news.splice(0)) {
      for (const scope of [stream, null]) for (const wake of this.wakers.get(scope) ?? []) wake(type);
    }
  }
}
