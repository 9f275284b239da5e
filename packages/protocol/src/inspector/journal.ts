import type { Json } from '../json';

/** Stands for a part of an answer that cannot be read, and says why. */
export interface Missing {
  readonly missing: string;
}

export interface EventRow {
  readonly offset: number;
  readonly time: number;
  readonly chain: string;
  readonly actor: string;
  readonly type: string;
  readonly bytes: number;
  readonly summary: string;
}

export interface EventFilter {
  readonly chain?: string;
  readonly actor?: string;
  readonly type?: string;
}

/** Every matching event from `start` up to, and without, `end`, newest first. */
export interface EventPage {
  readonly events: readonly EventRow[];
  readonly start: number;
  readonly end: number;
  /** The archive files with events in that range that cannot be read. */
  readonly gaps: readonly Missing[];
}

/** The first bytes of something, in base64, and how many it has in all. */
export interface Excerpt {
  readonly name: string;
  /** If it is the body of a transaction. */
  readonly index?: number;
  readonly head: string;
  readonly bytes: number;
}

/** The node just after one event. */
export interface Moment {
  readonly row: EventRow;
  readonly fields: Json;
  readonly excerpts: readonly Excerpt[];
  /** The fields or the excerpts leave something out. */
  readonly isCut: boolean;
  /** The actor that recorded the event, and its state before. */
  readonly address: string;
  readonly before: Json;
  /** By address. It lacks the actors whose states depend on an event in `gaps`. */
  readonly states: Readonly<Record<string, Json>>;
  readonly gaps: readonly Missing[];
}

export interface ArchiveFile {
  readonly name: string;
  readonly first: number;
  readonly last: number;
  /** Of its events, before compression. */
  readonly bytes: number;
  readonly isOnDisk: boolean;
  readonly isUploaded: boolean;
  /** An operator has accepted that it cannot be read. */
  readonly isGivenUp: boolean;
}
