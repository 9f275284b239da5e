import { verifyBatchHeader } from '../batch';
import { verifyCheckpoint } from '../checkpoint';
import { fromHex } from '../encoding';
import { mustHold, VerificationError } from '../errors';
import { txId } from '../ids';
import type { Verifier } from '../keys';
import { appendIds, EMPTY_FRONTIER, rootOf } from '../merkle/frontier';
import { peaksOf } from '../merkle/paths';
import { verifyConsistency, type TreeHead } from '../merkle/verify';
import { verifyQuorum, type Policy } from '../policy';
import { isoTime } from '../time';
import { bodyOfLine, parseExportLine } from './lines';
import type { BatchLine, ExportLine, FooterLine, HeaderLine, TxLine } from './lines';
import { describeBound, wrongEnd, wrongStart, type Bounds, type ExportReport } from './range';

/** The tree grows fastest by many leaves at a time, and a batch may be too large to hold. */
const IDS_AT_ONCE = 2048;

/** A failure that a signature shows for several lines together, and cannot pin on one. */
class SpanError extends VerificationError {}

/**
 * Checks an export line by line, in constant memory. Nothing is proved until `finish` has returned.
 * Each failure is a `VerificationError` that names the line.
 */
export class ExportVerifier {
  readonly #key: Verifier;
  readonly #policy: Policy | undefined;
  readonly #expected: Bounds;

  #line = 0;
  /** The first line that no signed root has vouched for yet. */
  #unprovenFrom = 0;
  #header: (HeaderLine & { readonly line: number }) | undefined;
  #batch: BatchLine | undefined;
  #batchTime = '';
  #tree = EMPTY_FRONTIER;
  /** Those that are not in `#tree` yet. */
  #ids: string[] = [];
  #completeAfter: number | null = null;
  #firstTime: number | null = null;
  #lastTime: number | null = null;
  #report: ExportReport | undefined;

  constructor(key: Verifier, policy: Policy | undefined, expected: Bounds) {
    this.#key = key;
    this.#policy = policy;
    this.#expected = expected;
  }

  /** A caller that has skipped blank lines gives the line's number. */
  add(text: string, line = this.#line + 1): void {
    this.#line = line;
    try {
      this.#take(parseExportLine(text));
    } catch (cause) {
      if (!(cause instanceof VerificationError)) throw cause;
      const isSpan = cause instanceof SpanError && this.#unprovenFrom < line;
      const where = isSpan ? `lines ${this.#unprovenFrom} to ${line}` : `line ${line}`;
      throw new VerificationError(`${where}: ${cause.message}`, { cause });
    }
  }

  finish(): ExportReport {
    const [header, report] = [this.#header, this.#report];
    mustHold(header !== undefined, 'line 1: the export is empty');
    mustHold(report !== undefined, `line ${this.#line + 1}: the export is cut short, and has no footer`);
    const { from, to } = this.#expected;
    const atStart = from && wrongStart(report, from);
    if (atStart)
      throw new VerificationError(
        `line ${header.line}: the export does not start at ${describeBound(from)}: ${atStart}`,
      );
    const atEnd = to && wrongEnd(report, to);
    if (atEnd)
      throw new VerificationError(
        `line ${this.#line}: the export does not end at ${describeBound(to)}: ${atEnd}`,
      );
    return report;
  }

  /** The index that the next transaction must have. */
  get #next(): number {
    return this.#tree.size + this.#ids.length;
  }

  #take(line: ExportLine): void {
    mustHold(!this.#report, 'nothing may follow the footer');
    if (line.type === 'header') return this.#takeHeader(line);
    const [header, batch] = [this.#header, this.#batch];
    mustHold(header !== undefined, 'the header is missing');
    if (line.type === 'batch') return this.#takeBatch(line, header);
    mustHold(batch !== undefined, 'the first batch is missing');
    if (line.type === 'tx') this.#takeTx(line, header, batch);
    else this.#takeFooter(line, header, batch);
  }

  #takeHeader(header: HeaderLine): void {
    const { origin, start, end, frontier } = header;
    mustHold(!this.#header, 'this is a second header');
    mustHold(
      origin === this.#key.origin,
      `the export is of ${origin}, and the key is of ${this.#key.origin}`,
    );
    mustHold(start <= end, 'the range starts after its end');
    mustHold(
      frontier.length === peaksOf({ start: 0, end: start }).length,
      `the frontier is not that of ${start} transactions`,
    );
    this.#header = { ...header, line: this.#line };
    this.#tree = { size: start, hashes: frontier };
    this.#unprovenFrom = this.#line;
  }

  #takeBatch(batch: BatchLine, { start, end }: HeaderLine): void {
    const parent = this.#batch;
    if (parent) {
      this.#mustHaveReached(Math.min(parent.end, end));
      mustHold(parent.end <= end, `batch ${batch.number} is past the end that the header gives`);
    }
    verifyBatchHeader(batch, this.#key, parent);
    this.#batch = batch;
    this.#batchTime = isoTime(batch.timestamp);
    if (parent) return void (this.#unprovenFrom = this.#line + 1);

    // The first batch tells when the last transaction that is left out was signed.
    if (start === 0) return mustHold(batch.number === 0, 'batch 0 is missing');
    mustHold(
      batch.start < start && start <= batch.end,
      `the header starts at ${start}, so the batch of transaction ${start - 1} belongs here`,
    );
    this.#completeAfter = batch.timestamp;
    if (start === batch.end) this.#mustLeadTo(batch, []);
  }

  #takeTx(tx: TxLine, { end }: HeaderLine, batch: BatchLine): void {
    const { index } = tx;
    const next = this.#next;
    if (next === end)
      throw new VerificationError(`transaction ${index} is past the end that the header gives`);
    if (index !== next) throw new VerificationError(`transaction ${next} belongs here, not ${index}`);
    if (index >= batch.end) throw new VerificationError(`batch ${batch.number + 1} is missing`);
    mustHold(tx.time === this.#batchTime, 'the time is not that of the batch');
    mustHold(tx.id === txId(bodyOfLine(tx)), 'the body does not match the id');

    this.#firstTime ??= batch.timestamp;
    this.#lastTime = batch.timestamp;
    if (this.#ids.push(tx.id) === IDS_AT_ONCE) this.#grow();
    if (index + 1 === batch.end) this.#mustLeadTo(batch, []);
  }

  #takeFooter({ toBatch, toCheckpoint, checkpoint }: FooterLine, header: HeaderLine, batch: BatchLine): void {
    const { origin, start, end } = header;
    this.#mustHaveReached(end);
    const tree = verifyCheckpoint(checkpoint, this.#key);
    // The last batch tells when the first transaction that is left out was signed.
    mustHold(batch.end > end || tree.size <= end, `batch ${batch.number + 1} is missing`);
    mustExtend(treeOf(batch), tree, toCheckpoint);
    this.#mustLeadTo(batch, toBatch);
    if (this.#policy) verifyQuorum(checkpoint, this.#policy);
    this.#report = {
      origin,
      start,
      end,
      firstTime: this.#firstTime,
      lastTime: this.#lastTime,
      completeAfter: this.#completeAfter,
      completeBefore: batch.timestamp,
      checkpoint,
    };
  }

  #mustHaveReached(index: number): void {
    mustHold(this.#next === index, `transaction ${this.#next} is missing`);
  }

  /** Throws unless the batch's tree begins with the header's frontier and all the transactions so far. */
  #mustLeadTo(batch: BatchLine, proof: readonly string[]): void {
    this.#grow();
    try {
      mustExtend({ size: this.#tree.size, root: rootOf(this.#tree) }, treeOf(batch), proof);
    } catch (cause) {
      if (!(cause instanceof VerificationError)) throw cause;
      throw new SpanError(`this is not what batch ${batch.number} signed`, { cause });
    }
    this.#unprovenFrom = this.#line + 1;
  }

  #grow(): void {
    this.#tree = appendIds(this.#tree, fromHex(this.#ids.join(''))).frontier;
    this.#ids = [];
  }
}

const treeOf = ({ end, root }: BatchLine): TreeHead => ({ size: end, root });

function mustExtend(older: TreeHead, newer: TreeHead, proof: readonly string[]): void {
  if (older.size > 0) verifyConsistency(older, newer, proof);
  else mustHold(proof.length === 0, 'a proof from the empty tree has no hashes');
}
