import { parse } from 'csv-parse/sync';
import { UsageError } from '../failure';
import type { Chunks } from './entry';
import { peek, skip } from './peek';

const DELIMITERS = [',', ';', '\t'];
const SAMPLE_BYTES = 64 * 1024;
/** Named, since the parser would otherwise take the first line's end for all lines. */
export const LINE_ENDS = ['\r\n', '\n', '\r'];

/** Excel's way to name the delimiter, on a line above the header. */
const SEP_LINE = /^"?sep=([^\r\n])"?(?:\r\n|\r|\n)/i;
/** The first record that is not blank. Its quotes may hold line ends. */
const HEADER = /^[\r\n \t]*(?![ \t])((?:[^"\r\n]|"[^"]*")+)[\r\n]/;

export interface Dialect {
  /** More than one only for a single column, where any of them shows that a row does not fit the header. */
  readonly delimiters: string[];
  /** The input after any `sep=` line, and the number of its first line. */
  readonly chunks: Chunks;
  readonly firstLine: number;
}

/** Takes the delimiter that was `given`, or that the input names, or else the one that its header uses. */
export async function findDialect(input: Chunks, given: string | undefined): Promise<Dialect> {
  const { head, chunks } = await peek(input, (head) => head.length >= SAMPLE_BYTES || isSettled(head, given));
  const sample = head.toString('latin1', 0, SAMPLE_BYTES);
  const [sepLine, named] = SEP_LINE.exec(sample) ?? [];
  const delimiter = given ?? named;
  return {
    delimiters: delimiter === undefined ? delimitersOf(sample) : [delimiter],
    chunks: skip(chunks, sepLine?.length ?? 0),
    firstLine: sepLine ? 2 : 1,
  };
}

/** Whether more input could not change the answer, so that a pipe need not be waited for. */
function isSettled(head: Buffer, given: string | undefined): boolean {
  const sample = head.toString('latin1');
  return (
    !sample.endsWith('\r') &&
    HEADER.test(sample) &&
    (given !== undefined || usedIn(headerOf(sample)).length < 2)
  );
}

function headerOf(sample: string): string {
  return (HEADER.exec(`${sample}\n`)?.[1] ?? '').replace(/"[^"]*"/g, '');
}

function usedIn(header: string): string[] {
  return DELIMITERS.filter((delimiter) => header.includes(delimiter));
}

function delimitersOf(sample: string): string[] {
  const header = headerOf(sample);
  const used = usedIn(header);
  if (used.length === 0 && !header.includes('|')) return DELIMITERS;
  const fitting = used.length === 1 ? used : used.filter((delimiter) => fits(sample, delimiter));
  if (fitting.length === 1) return fitting;
  const choices = (used.length > 0 ? used : ['|']).map((delimiter) => JSON.stringify(delimiter)).join(' or ');
  throw new UsageError(`the header's delimiter could be ${choices}; name it with --delimiter`);
}

/** Whether the sample's records all have as many fields as the header. */
function fits(sample: string, delimiter: string): boolean {
  try {
    parse(sample, { delimiter, record_delimiter: LINE_ENDS, skip_empty_lines: true, to: 10 });
    return true;
  } catch {
    return false;
  }
}
