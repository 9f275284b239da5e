export { systemClock, type Clock } from './clock';
export { Catalog, encodeEvent, type JournalEvent } from './codec';
export { MailError, type DurableActor, type Inspect } from './durable-actor';
export { EventLog } from './event-log';
export {
  addressOf,
  Bytes,
  defineEvent,
  defineModel,
  eventTypesOf,
  factsOf,
  stateVersionOf,
  type Fact,
  type Model,
} from './model';
export { record, task, type Decision, type Durable } from './record';
export { replay, statesAt, type ReplayStep } from './replay';
export { decodeSnapshot, snapshotAtOrBelow, SnapshotSchedule } from './snapshots';
export { States } from './states';
export { ActorSystem, type SpawnOptions } from './system';
export { Turns, type Line, type Work } from './turns';
export { Watcher } from './watcher';
export type { Logger, LogLevel } from './logger';
export { defineTable, type Table } from './table';

// What projections and their readers need of the journal.
export { archiveWrites, DamageError, NUMBER_BYTES, pack, readNumber, rootMessage } from '@pawl/journal';
export type { KeyRange, OffsetRange, Reader, Segment, View, Write } from '@pawl/journal';
export type { MailboxLimits } from './mailbox';

// What the uploader needs of the archive.
export {
  hashFile,
  isSameFile,
  parseSegmentName,
  SegmentError,
  segmentName,
  uploadWrites,
} from '@pawl/journal';
export type { FileHashes, ObjectContent, Objects, Upload } from '@pawl/journal';
