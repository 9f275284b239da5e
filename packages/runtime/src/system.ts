import type { AnyStateMachine, EventFromLogic, InputFrom } from 'xstate';
import { DurableActor, type ActorOptions, type Surroundings } from './durable-actor';
import { addressOf } from './model';

type PortsOf<Machine extends AnyStateMachine> =
  InputFrom<Machine> extends { ports: infer Ports } ? Ports : never;

export type SpawnOptions<Machine extends AnyStateMachine> = Omit<ActorOptions, 'machine' | 'ports'> & {
  readonly machine: Machine;
  readonly ports: PortsOf<Machine>;
};

/** The live actors that write to one event log. */
export class ActorSystem {
  private readonly living = new Map<string, DurableActor>();

  constructor(private readonly surroundings: Surroundings) {
    surroundings.log.journal.onFailure(() => this.actors.forEach((actor) => actor.abandon()));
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
    return actor;
  }

  stop(): void {
    for (const actor of this.actors) actor.stop();
  }
}
