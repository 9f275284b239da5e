// Tells a record that a crash left unfinished from one that was damaged after it was synced.
//
// Each record is synced before the next is begun. So a crash can harm only the last one, in any way: each of its
// pages may be there, or be zeros, or hold what the disk had before. A later record proves that this was no crash.
import {
  beginsRecord,
  BLOCK_BYTES,
  endOf,
  endsRecord,
  HEADER_BYTES,
  headOf,
  isIntact,
  nextHeader,
} from './fragments';
import { BATCH_HEADER_BYTES, COUNT_AT } from './log-file';

export interface LogEnd {
  /** The length of the records that come before any harm. */
  readonly wholeBytes: number;
  /** What follows them. */
  readonly rest: 'nothing' | 'an unfinished record' | 'damage';
}

/** No store makes this many writes, so bytes that read as a larger sequence number are not one. */
const MAX_SEQUENCE = 2 ** 48;

/** A write-ahead log's records are `commits`, which are numbered. A MANIFEST's are `edits`, which are not. */
export function examineLog(log: Buffer, records: 'commits' | 'edits'): LogEnd {
  const { wholeBytes, due } = readWholeRecords(log, records === 'commits');
  if (wholeBytes === log.length) return { wholeBytes, rest: 'nothing' };

  const harmed = nextHeader(wholeBytes);
  const isFollowed = records === 'commits' ? hasLaterCommit(log, harmed, due) : hasLaterEdit(log, harmed);
  return { wholeBytes, rest: isFollowed ? 'damage' : 'an unfinished record' };
}

/** `due` is the sequence number at which the next commit begins. */
function readWholeRecords(log: Buffer, areNumbered: boolean): { wholeBytes: number; due: number } {
  let whole = { wholeBytes: 0, due: 0 };
  for (let at = 0, start = 0; isIntact(log, at) && beginsRecord(log, at) === (at === start);) {
    const [isLast, end] = [endsRecord(log, at), endOf(log, at)];
    at = nextHeader(end);
    if (!isLast) continue;
    const numbers = areNumbered ? numbersAt(log, start) : { first: 0, count: 0 };
    if (!numbers || numbers.first < whole.due) break;
    whole = { wholeBytes: end, due: numbers.first + numbers.count };
    start = at;
  }
  return whole;
}

/**
 * A commit's number tells it from the remains of an older log. Where a believable header says that the next record
 * begins, that number is proof enough, so a later commit counts even if it is torn itself.
 */
function hasLaterCommit(log: Buffer, harmed: number, due: number): boolean {
  const afterHarmed =
    numbersAt(log, harmed) && beginsRecord(log, harmed) ? nextHeader(endOf(log, harmed)) : null;
  const own = numbersAt(log, harmed);
  const claimedEnd = own && (due === 0 || own.first === due) ? claimedEndOf(log, harmed) : harmed;
  for (const { at, followsIntact } of beginningsAfter(log, harmed)) {
    const first = numbersAt(log, at)?.first ?? 0;
    // Inside the harmed commit, a user's bytes may look like a log. But its length may be the very thing that is harmed.
    const isLater = own && at < claimedEnd ? first === own.first + own.count : first > due;
    if (isLater && (followsIntact || at === afterHarmed || isIntact(log, at))) return true;
  }
  return false;
}

/** Where the record that begins here ends, as far as the headers of its fragments can be followed. */
function claimedEndOf(log: Buffer, start: number): number {
  let end = start;
  while (end + HEADER_BYTES <= log.length && beginsRecord(log, end) === (end === start)) {
    const at = end;
    end = endOf(log, at);
    if (endsRecord(log, at) || end % BLOCK_BYTES !== 0) break;
  }
  return end;
}

function hasLaterEdit(log: Buffer, harmed: number): boolean {
  for (const { at } of beginningsAfter(log, harmed)) if (isIntact(log, at)) return true;
  return false;
}

/**
 * Each place at which a record may begin. The lengths that lead from one header to the next may be harmed, so every
 * byte is tried. Intact fragments are skipped: a log that a user sent as a transaction must not be taken for ours.
 */
function* beginningsAfter(log: Buffer, harmed: number): Generator<{ at: number; followsIntact: boolean }> {
  let followsIntact: boolean = false;
  for (let at = harmed; at + HEADER_BYTES <= log.length;) {
    if (at > harmed && beginsRecord(log, at)) yield { at, followsIntact };
    followsIntact = (followsIntact || at === harmed || at % BLOCK_BYTES === 0) && isIntact(log, at);
    at = followsIntact ? nextHeader(endOf(log, at)) : at + 1;
  }
}

/** The sequence numbers that the commit which begins here uses up, or null if it can be no commit. */
function numbersAt(log: Buffer, at: number): { first: number; count: number } | null {
  const head = headOf(log, at, BATCH_HEADER_BYTES);
  if (head.length < BATCH_HEADER_BYTES) return null;
  const first = Number(head.readBigUInt64LE());
  return first < MAX_SEQUENCE ? { first, count: head.readUInt32LE(COUNT_AT) } : null;
}
