import { UsageError } from '../failure';

/** What becomes one transaction: a line, a CSV record or an element of a JSON array. */
export interface Entry {
  /** Where it starts. Counts from 1, blank lines included, as an editor does. */
  readonly line: number;
  /** Undefined for a line above the limit, which is not held. */
  readonly body: Buffer | undefined;
}

/** A group for each chunk of input, so that what has arrived is sent without waiting for more. */
export type Entries = AsyncIterable<Iterable<Entry>>;

export type Chunks = AsyncIterable<Buffer>;

export type Warn = (warning: string) => void;

export const UTF8_BOM = Buffer.of(0xef, 0xbb, 0xbf);

export function malformed(line: number, problem: string): UsageError {
  return new UsageError(`line ${line}: ${problem}`);
}

export function notUtf8(line: number): UsageError {
  return malformed(line, 'the text is not UTF-8; name its encoding, as in --encoding windows-1252');
}

/** The parsers read bytes as Latin-1, which changes none of them. This gives such text back for a message. */
export function quote(latin1: string): string {
  const text = Buffer.from(latin1, 'latin1').toString();
  return JSON.stringify(text.length > 40 ? `${text.slice(0, 40)}…` : text);
}
