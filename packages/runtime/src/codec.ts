import * as Schema from '@effect/schema/Schema';
import { DamageError, NewerDataError, rootMessage, type JournalRecord, type View } from '@pawl/journal';
import { factsOf, type Fact, type Model } from './model';

/** An event in its place. */
export interface JournalEvent<Event extends Fact = Fact> {
  readonly offset: number;
  readonly stream: string;
  /** The kind of actor that decided it. */
  readonly actor: string;
  readonly time: number;
  /** The next event belongs to the same decision, so a journal cut here would hold half of it. */
  readonly continues: boolean;
  readonly event: Event;
}

const Header = Schema.Struct({
  actor: Schema.String,
  time: Schema.Number,
  continues: Schema.Boolean,
  event: Schema.Record({ key: Schema.String, value: Schema.Unknown }),
  bytes: Schema.Array(Schema.Tuple(Schema.String, Schema.Int.pipe(Schema.nonNegative()))),
});
const decodeHeader = Schema.decodeUnknownSync(Header);
const LENGTH_BYTES = 4;
/** From this size on, a payload is joined only as it is committed, so that a backlog is not held twice. */
const LAZY_BYTES = 64 * 1024;

/** A payload is the header's length, the header as JSON, then the event's byte fields in the header's order. */
export function encodeEvent({ offset, stream, actor, time, continues, event }: JournalEvent): JournalRecord {
  const plain: Record<string, unknown> = {};
  const bytes: [string, number][] = [];
  const attachments: Uint8Array[] = [];
  for (const [name, value] of Object.entries(event) as [string, unknown][]) {
    if (ArrayBuffer.isView(value)) {
      bytes.push([name, value.byteLength]);
      attachments.push(value as Uint8Array);
    } else plain[name] = value;
  }
  const header = Buffer.from(`size${JSON.stringify({ actor, time, continues, event: plain, bytes })}`);
  header.writeUInt32BE(header.length - LENGTH_BYTES);
  const parts = [header, ...attachments];
  const lazyBytes = parts.reduce((sum, part) => sum + part.length, 0);
  if (lazyBytes < LAZY_BYTES) return { offset, stream, payload: Buffer.concat(parts) };
  let payload: Buffer | undefined;
  return {
    offset,
    stream,
    lazyBytes,
    get payload(): Buffer {
      return (payload ??= Buffer.concat(parts));
    },
  };
}

/** The models of a system, and the reading of their events. */
export class Catalog {
  private readonly known = new Map<string, { model: Model; decode: (event: unknown) => unknown }>();

  constructor(models: readonly Model[]) {
    const names = models.flatMap(({ kind, tables = [] }) => [
      `actors "${kind}"`,
      ...tables.map(({ letter }) => `tables "${letter}"`),
    ]);
    const taken = names.find((name, i) => names.indexOf(name) < i);
    if (taken) throw new Error(`There are two ${taken}`);
    for (const model of models)
      this.known.set(model.kind, { model, decode: Schema.decodeUnknownSync(model.events) });
  }

  has(kind: string): boolean {
    return this.known.has(kind);
  }

  model(kind: string): Model {
    const found = this.known.get(kind);
    if (!found) throw new Error(`no actor of kind ${JSON.stringify(kind)} is known`);
    return found.model;
  }

  /** Byte fields are views of the record's payload. */
  decode({ offset, stream, payload }: JournalRecord): JournalEvent {
    let header: typeof Header.Type | undefined;
    try {
      let at = LENGTH_BYTES + payload.readUInt32BE(0);
      header = decodeHeader(JSON.parse(payload.toString('utf8', LENGTH_BYTES, at)));
      const fields = { ...header.event };
      for (const [name, length] of header.bytes) fields[name] = payload.subarray(at, (at += length));
      if (at !== payload.length) throw new Error(`it has ${payload.length} bytes, not ${at}`);
      const { actor, time, continues } = header;
      const event = this.known.get(actor)?.decode(fields) as Fact | undefined;
      if (!event) throw new Error('it names no actor');
      return { offset, stream, actor, time, continues, event };
    } catch (error) {
      const place = `The event at offset ${offset} of "${stream}"`;
      const unknown = header && this.unknownName(header);
      if (unknown) throw new NewerDataError(`${place} is ${unknown}, which this Pawl does not know`);
      throw new DamageError(`${place} cannot be read: ${rootMessage(error)}`);
    }
  }

  /** Events at offsets that a projection recorded for `stream`, wherever they are kept. */
  async events<Event extends Fact>(view: View, stream: string, offsets: readonly number[]): Promise<Event[]> {
    return (await view.records(stream, offsets)).map((record) => this.decode(record).event as Event);
  }

  /** A record has passed its checksum. So a well-formed name that no model has comes from a newer release. */
  private unknownName({ actor, event: { type, v } }: typeof Header.Type): string | null {
    if (typeof type !== 'string' || typeof v !== 'number') return null;
    const facts = this.has(actor) ? factsOf(this.model(actor).events.ast) : [];
    if (facts.some((fact) => fact.type === type && fact.v === v)) return null;
    return `version ${v} of ${JSON.stringify(type)} from the actor ${JSON.stringify(actor)}`;
  }
}
