import { enqueueActions, fromPromise } from 'xstate';
import type { ActionFunction, AnyEventObject, EventObject, PromiseActorLogic, ProvidedActor } from 'xstate';
import type { Fact, Model } from './model';

/** What a machine is started with, and the least that its context holds. */
export interface Durable<State, Event extends Fact, Ports> {
  readonly model: Model<State, Event>;
  /** Changed only by `record`. Whatever else a context holds is lost on a restart. */
  readonly state: State;
  /** Its only way to the world: time, storage, signing, other actors. */
  readonly ports: Ports;
}

export interface Decision<Event extends Fact = Fact> {
  /** Applied at once, and committed together. */
  readonly events?: readonly Event[];
  /** Runs once these events, and all that the actor recorded before, are durable. */
  readonly effect?: () => void;
}

export const DECIDED = 'pawl.decided';

type EventOf<Context> = Context extends Durable<unknown, infer Event, unknown> ? Event : never;

/** The one action that changes durable state or has an effect. If `decide` throws, neither happens. */
export function record<
  Context extends Durable<unknown, Fact, unknown>,
  Message extends AnyEventObject,
  AllMessages extends EventObject,
  Actor extends ProvidedActor,
>(
  decide: (args: { context: Context; event: Message }) => Decision<EventOf<Context>>,
): ActionFunction<Context, Message, AllMessages, undefined, Actor, never, never, never, never> {
  const action = enqueueActions<Durable<unknown, Fact, unknown>, AnyEventObject, undefined>(
    ({ context, event, enqueue }) => {
      const decision: Decision = decide({ context: context as Context, event: event as Message });
      const { events = [] } = decision;
      if (events.length > 0) {
        enqueue.assign({
          state: events.reduce((state, each) => context.model.evolve(state, each), context.state),
        });
      }
      enqueue.emit({ type: DECIDED, decision } as never);
    },
  );
  return action as never;
}

/**
 * I/O for a machine to `invoke`. It begins after the step that invoked it has been appended, so that
 * `settled()` inside it covers that step, and never if that step crashed: its input would be a state that
 * the journal does not have. The signal aborts when the machine moves on or crashes.
 */
export function task<Input, Output>(
  run: (input: Input, signal: AbortSignal) => Promise<Output>,
): PromiseActorLogic<Output, Input> {
  return fromPromise(({ input, signal }) =>
    Promise.resolve().then(() => {
      signal.throwIfAborted();
      return run(input, signal);
    }),
  );
}
