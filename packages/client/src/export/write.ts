import {
  batchLine,
  EXPORT_FORMAT,
  ExportVerifier,
  formatExportLine,
  frameBody,
  frameCount,
} from '@pawl/protocol';
import {
  frontierAt,
  isoTime,
  mustHold,
  parseFrames,
  parseRange,
  toFrames,
  txId,
  txLine,
} from '@pawl/protocol';
import { VerificationError } from '@pawl/protocol';
import type {
  Batch,
  ExportLine,
  ExportRange,
  ExportReport,
  FooterLine,
  Frames,
  HeaderLine,
} from '@pawl/protocol';
import { readTile, TX_LOG } from '../logs';
import { patienceOf } from '../not-yet';
import type { ProveOptions } from '../options';
import type { Session } from '../session';
import { planExport, type Plan } from './plan';

const PAGE_TXS = 5000;
const PAGE_BATCHES = 1000;
const WRITE_CHARS = 64 * 1024;

/** Takes whole lines. The export goes on once its promise resolves. */
export type WriteText = (text: string) => unknown;

export interface ExportOptions extends ExportRange, ProveOptions {
  /** If nothing is signed at or after `to` yet, exports all that is signed. The report says how far that is complete. */
  readonly openEnd?: boolean;
  readonly onProgress?: (written: number, total: number) => void;
}

/** Each line passes the verifier on its way out, so that a node cannot make an export that an auditor would refuse. */
export async function writeExport(
  session: Session,
  write: WriteText,
  options: ExportOptions,
): Promise<ExportReport> {
  const { signal, onProgress } = options;
  const asked = parseRange(options);
  const key = await session.key(signal);
  const plan = await planExport(session, asked, patienceOf(options), options.openEnd);
  const { start, end, bounds } = plan;
  const verifier = new ExportVerifier(key, session.policy, bounds);
  let unwritten = '';
  let index = start;

  function add(line: ExportLine): void {
    const text = formatExportLine(line);
    blamingNode(() => verifier.add(text));
    unwritten += `${text}\n`;
  }
  async function flush(): Promise<void> {
    signal?.throwIfAborted();
    await write(unwritten);
    unwritten = '';
    onProgress?.(index - start, end - start);
  }

  add(await readHeader(session, key.origin, plan, signal));
  const pages = readBodies(session, plan, signal);
  let [page, position] = [toFrames([]), 0];
  for await (const batch of readBatches(session, plan, signal)) {
    add(batchLine(batch));
    const time = isoTime(batch.timestamp);
    while (index < Math.min(batch.end, end)) {
      if (position === frameCount(page)) [page, position] = [(await pages.next()).value as Frames, 0];
      const body = frameBody(page, position++);
      add(txLine(index++, txId(body), time, body));
      if (unwritten.length >= WRITE_CHARS) await flush();
    }
  }
  add(await readFooter(session, plan, signal));
  const report = blamingNode(() => verifier.finish());
  await flush();
  return report;
}

function blamingNode<T>(check: () => T): T {
  try {
    return check();
  } catch (cause) {
    if (!(cause instanceof VerificationError)) throw cause;
    throw new VerificationError(`what the node sent makes no valid export: ${cause.message}`, { cause });
  }
}

async function readHeader(
  session: Session,
  origin: string,
  { start, end }: Plan,
  signal: AbortSignal | undefined,
): Promise<HeaderLine> {
  const { hashes } = await frontierAt(start, (level, index, width) =>
    readTile(session, TX_LOG, { level, index, width }, signal),
  );
  return { type: 'header', format: EXPORT_FORMAT, origin, start, end, frontier: hashes };
}

async function readFooter(
  session: Session,
  { end, last, checkpoint }: Plan,
  signal: AbortSignal | undefined,
): Promise<FooterLine> {
  const prove = async (from: number, to: number): Promise<readonly string[]> =>
    (await session.get(TX_LOG.consistency, { from, to }, signal)).hashes;
  const [toBatch, toCheckpoint] = [await prove(end, last.end), await prove(last.end, checkpoint.size)];
  return { type: 'footer', toBatch, toCheckpoint, checkpoint: checkpoint.text };
}

/** Unchecked, since the verifier sees them. */
async function* readBatches(
  session: Session,
  { first, last }: Plan,
  signal: AbortSignal | undefined,
): AsyncGenerator<Batch> {
  for (let from = first.number; from <= last.number;) {
    const limit = Math.min(PAGE_BATCHES, last.number + 1 - from);
    const { batches } = await session.get('listBatches', { from, limit }, signal);
    mustHold(batches?.length > 0, `the node withholds batch ${from}`);
    from += batches.length;
    yield* batches;
  }
}

/** Each page is fetched while the one before is written. */
async function* readBodies(
  session: Session,
  { start, end }: Plan,
  signal: AbortSignal | undefined,
): AsyncGenerator<Frames, void> {
  async function read(from: number): Promise<Frames> {
    const call = session.call(
      'listTxs',
      { from, limit: Math.min(PAGE_TXS, end - from), packed: true },
      signal,
    );
    const page = parseFrames(await session.requester.request(call, (reply) => reply.bytes()));
    mustHold(frameCount(page) > 0, `the node withholds transaction ${from}, which it signed for`);
    return page;
  }

  for (let from = start, next = read(from); from < end;) {
    const page = await next;
    from += frameCount(page);
    if (from < end) (next = read(from)).catch(() => {}); // The export may fail before it comes to this page.
    yield page;
  }
}
