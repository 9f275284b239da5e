export { filesIn, type Files } from './archive/files';
export type { ByteRange, ObjectContent, ObjectStore } from './archive/object-store';
export { Objects } from './archive/objects';
export { archiveWrites, lossMarkerName, parseSegmentName, segmentName } from './archive/segment';
export type { OffsetRange, Segment } from './archive/segment';
export {
  hashFile,
  hashPieces,
  isSameFile,
  objectName,
  PIECE_BYTES,
  readUpload,
  uploadWrites,
  type FileHashes,
  type Upload,
} from './archive/upload';
export { openDirectory } from './directory';
export {
  CommitError,
  DamageError,
  DirectoryError,
  explainDenial,
  NewerDataError,
  rootMessage,
  SegmentError,
} from './errors';
export { nameWithTime, syncDirectory, unlessMissing, writeFileDurably } from './files';
export { FORMAT_VERSION } from './format';
export type { HighWater } from './high-water';
export { Journal, type JournalOptions, type Storage } from './journal';
export { eventKey, NUMBER_BYTES, pack, readNumber, Space, under, writeNumber, type KeyPart } from './keys';
export { payloadBytes, type JournalRecord } from './record';
export type { Entry, KeyRange, Reader, ScanOptions, Store, StoreSnapshot, Write } from './store';
export type { View } from './view';

// What the recovery tools need beyond a journal that opens.
export { exportBackup, importBackup, verifyBackup, type BackupSummary } from './backup';
export { openCheckedStore } from './checked-store';
export { contentsOf, lockDirectory, openStorage } from './directory';
export { readFormat, writeFormat } from './format';
export { openHighWater, readHighWater, resetHighWater } from './high-water';
export { Layout } from './layout';
export { MAX_INLINE_BYTES, openRocksStore } from './rocks-store';
export {
  copyStorePrefix,
  lastWholeOffset,
  offsetProvenByLogs,
  salvageRecords,
  salvageSegment,
} from './salvage';
export { withScratchStore, withSnapshot } from './scratch';
export { soon } from './soon';

// What the simulator needs in order to tear a log as a power cut would.
export { logOf, nextHeader } from './rocks-files/fragments';
export { examineLog } from './rocks-files/log-end';
export { batchOf } from './rocks-files/log-file';
