import { MAX_TX_BYTES } from '@pawl/protocol';
import type { SubmitFlags } from '../commands/submit';
import { UsageError } from '../failure';
import { readCsv } from './csv';
import { encodingOf, toUtf8 } from './encoding';
import type { Chunks, Entries, Entry, Warn } from './entry';
import { gunzip, isGzip } from './gzip';
import { readJsonArray } from './json-array';
import { readLines } from './lines';
import type { Input } from './open';
import { bomLength, peek, skip, type Peeked } from './peek';
import { looksLikeCsv, looksLikeJsonArray, packingOf, refuseBinary, refuseJsonPieces } from './recognize';
import { withSource } from './source';

/** Enough to tell what kind of input it is. */
const HEAD_BYTES = 512;

type Reading = Pick<SubmitFlags, 'raw' | 'format' | 'delimiter' | 'encoding' | 'source'>;

/** The transactions in an input, in bounded memory. It throws a `UsageError` where the input is malformed. */
export function readEntries(
  input: Pick<Input, 'name' | 'read'>,
  reading: Reading,
  warn: Warn = () => {},
): Entries {
  if (reading.raw) return readWhole(input.read());
  const { format, source } = reading;
  const entries = format === 'lines' ? readAsLines(input.read(), warn) : readText(input, reading, warn);
  return source === undefined ? entries : withSource(entries, source, format ?? 'lines');
}

async function* readWhole(chunks: Chunks): AsyncGenerator<Entry[]> {
  const { head } = await peek(chunks, ({ length }) => length > MAX_TX_BYTES);
  yield [{ line: 1, body: head.length > MAX_TX_BYTES ? undefined : head }];
}

/** Asks nothing about what the bytes are. */
async function* readAsLines(input: Chunks, warn: Warn): AsyncGenerator<Entry[]> {
  const { head, chunks } = await peekAtStart(input);
  if (isGzip(head)) warn('the input is gzip, and --format lines sends it without unpacking it');
  yield* readLines(chunks, MAX_TX_BYTES);
}

async function* readText(
  input: Pick<Input, 'name' | 'read'>,
  { format, delimiter, encoding }: Reading,
  warn: Warn,
): AsyncGenerator<Iterable<Entry>> {
  const { isPacked, ...unpacked } = await unpack(input.read());
  const from = encodingOf(unpacked.head, encoding);
  // UTF-16 is full of bytes that are otherwise a sign of binary data.
  if (!from?.startsWith('utf-16')) refuseBinary(unpacked.head);
  const { head, chunks } = from ? await peekAtStart(toUtf8(unpacked.chunks, from)) : unpacked;
  if (format === 'json') yield* readJsonArray(skip(chunks, bomLength(head)), MAX_TX_BYTES);
  else if (format === 'csv') yield* readCsv(skip(chunks, bomLength(head)), delimiter, MAX_TX_BYTES, warn);
  else {
    warnOfOtherFormat(input.name, head, warn);
    const first = from ? 'save the input as plain UTF-8 and ' : isPacked ? 'unpack the input and ' : '';
    const asLines = `to send the lines as they are, ${first}use --format lines`;
    yield* refuseJsonPieces(readLines(chunks, MAX_TX_BYTES), input.name, asLines);
  }
}

/** The lines of a file that Pawl wrote, however it has been saved since. Only a failure to read it is no `UsageError`. */
export async function* readSavedLines(input: Chunks, maxBytes: number): AsyncGenerator<Entry[]> {
  const { head, chunks } = await unpack(input);
  const from = encodingOf(head);
  const packing = from ? undefined : packingOf(head);
  if (packing) throw new UsageError(`the input is ${packing}; unpack it first`);
  yield* readLines(from ? toUtf8(chunks, from) : chunks, maxBytes, '');
}

async function unpack(input: Chunks): Promise<Peeked & { readonly isPacked: boolean }> {
  const stored = await peekAtStart(input);
  const isPacked = isGzip(stored.head);
  return { ...(isPacked ? await peekAtStart(gunzip(stored.chunks)) : stored), isPacked };
}

function warnOfOtherFormat(name: string, head: Buffer, warn: Warn): void {
  if (looksLikeCsv(name, head))
    warn(
      'the input looks like CSV, and is read as lines, header too; --format csv sends each record as JSON',
    );
  else if (looksLikeJsonArray(name, head))
    warn('the input looks like a JSON array, and is read as one line; --format json sends each element');
}

/** Never waits beyond the first line, which a pipe that stays open may follow with nothing for a long time. */
function peekAtStart(chunks: Chunks): Promise<Peeked> {
  return peek(chunks, (head) => head.length >= HEAD_BYTES || head.includes('\n'));
}
