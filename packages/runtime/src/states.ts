import type { Write } from '@pawl/journal';
import type { Catalog, JournalEvent } from './codec';
import { addressOf, type Fact, type Model } from './model';
import { isOutside } from './table';

/** Every actor's state at one offset. It never changes: applying an event gives the next one. */
export class States {
  constructor(
    readonly catalog: Catalog,
    readonly offset: number = 0,
    readonly byAddress: ReadonlyMap<string, unknown> = new Map(),
  ) {}

  /** `stream` is null for an actor that serves the whole node. */
  of<State, Event extends Fact>(model: Model<State, Event>, stream: string | null): State {
    return (this.byAddress.get(addressOf(model, stream)) as State | undefined) ?? model.initial;
  }

  /** The one arrow that live actors, replay, rebuilds and replicas all run. */
  apply({ offset, stream, actor, event }: JournalEvent): States {
    if (offset !== this.offset + 1) throw new Error(`Event ${offset} cannot follow event ${this.offset}`);
    const model = this.catalog.model(actor);
    const after = model.evolve(this.of(model, stream), event);
    return new States(this.catalog, offset, new Map(this.byAddress).set(addressOf(model, stream), after));
  }

  /** The projection writes of the event that led from `before` to these states. */
  project({ offset, stream, actor, event }: JournalEvent, before: States): readonly Write[] {
    const model = this.catalog.model(actor);
    const occurrence = { stream, offset, before: before.of(model, stream), after: this.of(model, stream) };
    const writes = model.project?.(event, occurrence) ?? [];
    if (writes.some((write) => isOutside(model.tables ?? [], write)))
      throw new Error(`${actor} writes to a table that its model does not list`);
    return writes;
  }
}
