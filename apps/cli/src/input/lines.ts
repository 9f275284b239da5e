import { UsageError } from '../failure';
import { UTF8_BOM, type Chunks, type Entry } from './entry';

const [TAB, LF, CR, SPACE] = [0x09, 0x0a, 0x0d, 0x20];

/**
 * Cuts bytes into lines without decoding them. It drops LF and CRLF, a leading UTF-8 BOM and blank lines, and
 * changes nothing else. Each chunk gives the lines that it completes. `otherwise` ends the advice for input that it refuses.
 */
export async function* readLines(
  chunks: Chunks,
  maxBytes: number,
  otherwise = ', or send it as one transaction with --raw',
): AsyncGenerator<Entry[]> {
  const maxHeld = maxBytes + UTF8_BOM.length + 1;
  let unfinished: Buffer = Buffer.alloc(0);
  let skipping = false;
  let number = 0;

  function finish(raw: Buffer, lines: Entry[]): void {
    const start = ++number === 1 && UTF8_BOM.equals(raw.subarray(0, 3)) ? UTF8_BOM.length : 0;
    const body = raw.subarray(start, raw.at(-1) === CR ? -1 : raw.length);
    if (skipping || body.length > maxBytes) lines.push({ line: number, body: undefined });
    else if (!body.every((byte) => byte === SPACE || byte === TAB || byte === CR))
      lines.push({ line: number, body });
    skipping = false;
  }

  for await (const chunk of chunks) {
    const bytes = unfinished.length > 0 ? Buffer.concat([unfinished, chunk]) : chunk;
    if (number === 0 && !skipping) refuseUtf16(bytes, otherwise);
    const lines: Entry[] = [];
    let start = 0;
    for (let end = bytes.indexOf(LF); end >= 0; start = end + 1, end = bytes.indexOf(LF, start))
      finish(bytes.subarray(start, end), lines);
    unfinished = bytes.subarray(start);
    if (unfinished.length > maxHeld) {
      if (number === 0) refuseCrLines(unfinished, otherwise);
      [unfinished, skipping] = [Buffer.alloc(0), true];
    }
    yield lines;
  }
  if (number === 0) refuseCrLines(unfinished, otherwise);
  const last: Entry[] = [];
  finish(unfinished, last);
  yield last;
}

// What is sequenced stays for good, so these two are refused rather than guessed at.

function refuseUtf16(start: Buffer, otherwise: string): void {
  const hasMark = ['fffe', 'feff'].includes(start.toString('hex', 0, 2));
  const hasWideLineEnd = start.includes('\n\0') || start.includes('\0\n');
  if (hasMark && (start.includes(LF) ? hasWideLineEnd : start.includes(0)))
    throw new UsageError(`the input is UTF-16; save it as UTF-8${otherwise}`);
}

function refuseCrLines(whole: Buffer, otherwise: string): void {
  if (whole.subarray(0, -1).includes(CR))
    throw new UsageError(`the input ends its lines with CR alone; use LF or CRLF${otherwise}`);
}
