// https://github.com/ndjson/ndjson-spec
import type { Chain } from '@pawl/node';
import { MAX_REQUEST_TXS, PawlError, printable } from '@pawl/protocol';

const [TAB, LF, CR, SPACE] = [0x09, 0x0a, 0x0d, 0x20];
const BOM = Buffer.of(0xef, 0xbb, 0xbf);
const utf8 = new TextDecoder('utf-8', { fatal: true, ignoreBOM: true });

/** How much is read between two turns, unless one line is longer. */
const STEP = { lines: 256, bytes: 64 * 1024 };

/**
 * The lines of a body, byte for byte, without a leading BOM, LF or CRLF, and blank lines. `pawl submit` drops the
 * same, so a file gets the same ids by either way.
 */
export async function linesOfNdjson(
  body: Buffer,
  turns: Chain['turns'],
  maxTxBytes: number,
): Promise<Uint8Array[]> {
  const lines: Uint8Array[] = [];
  let start = BOM.equals(body.subarray(0, BOM.length)) ? BOM.length : 0;
  let number = 1;
  for (let at = start; at < body.length;) {
    const [from, linesBefore] = [at, lines.length];
    while (at < Math.min(body.length, from + STEP.bytes) && lines.length - linesBefore < STEP.lines) {
      const byte = body[at];
      if (byte === LF) {
        start = ++at;
        number++;
      } else if (byte === SPACE || byte === TAB || byte === CR) at++;
      else {
        const lineFeed = body.indexOf(LF, at);
        at = lineFeed < 0 ? body.length : lineFeed;
        const line = body.subarray(start, body[at - 1] === CR ? at - 1 : at);
        // A longer line would be slow to parse, and its own result says that the chain does not take it.
        if (line.length <= maxTxBytes) requireJson(line, number);
        lines.push(line);
      }
    }
    if (lines.length > MAX_REQUEST_TXS)
      throw new PawlError('too_large', `a request holds at most ${MAX_REQUEST_TXS} transactions`);
    await turns.take({ items: lines.length - linesBefore, bytes: at - from });
  }
  return lines;
}

/** A file that was cut short, or JSON printed over many lines, would be sequenced for good as fragments. */
function requireJson(line: Uint8Array, number: number): void {
  try {
    JSON.parse(utf8.decode(line));
  } catch (error) {
    const fault = error instanceof TypeError ? 'UTF-8' : `JSON: ${printable((error as Error).message)}`;
    throw new PawlError('invalid', `line ${number} is not valid ${fault}`);
  }
}
