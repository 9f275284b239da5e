// https://www.rfc-editor.org/rfc/rfc4180
import { isUtf8 } from 'node:buffer';
import { CsvError, parse } from 'csv-parse';
import { findDialect, LINE_ENDS } from './csv-dialect';
import { malformed, notUtf8, quote, type Chunks, type Entry, type Warn } from './entry';

const PROBLEMS: Readonly<Record<string, string>> = {
  CSV_QUOTE_NOT_CLOSED: 'a quote is never closed',
  CSV_INVALID_CLOSING_QUOTE: 'a field goes on after its closing quote; write a quote inside quotes twice',
  INVALID_OPENING_QUOTE: 'a field holds a quote and does not start with one; put the whole field in quotes',
};

interface Row {
  readonly line: number;
  /** As Latin-1, so that bytes that are not UTF-8 can be refused and are not replaced. */
  readonly fields: readonly string[];
}

/** Gives each record as a JSON object of strings, under the names in the header and in their order. */
export async function* readCsv(
  chunks: Chunks,
  delimiter: string | undefined,
  maxBytes: number,
  warn: Warn,
): AsyncGenerator<Iterable<Entry>> {
  let header: Header | undefined;
  // One at a time, since long names can make the objects far larger than their rows.
  function* entriesOf(rows: readonly Row[]): Generator<Entry> {
    for (const row of rows) {
      if (row.fields.every(isBlank)) continue;
      if (header) yield { line: row.line, body: header.objectOf(row) };
      else header = new Header(row, warn);
    }
  }
  for await (const rows of readRows(chunks, delimiter, maxBytes)) yield entriesOf(rows);
}

async function* readRows(
  input: Chunks,
  delimiter: string | undefined,
  maxBytes: number,
): AsyncGenerator<Row[]> {
  const { delimiters, chunks, firstLine } = await findDialect(input, delimiter);
  const rows: Row[] = [];
  // Counted here, because the parser counts a CRLF inside quotes as two lines.
  let line = firstLine;
  const parser = parse({
    delimiter: delimiters,
    record_delimiter: LINE_ENDS,
    encoding: 'latin1',
    relax_column_count: true,
    on_record(fields) {
      rows.push({ line, fields });
      line += 1 + (fields.join().match(/\r\n|\r|\n/g)?.length ?? 0);
      return null;
    },
  });
  parser.on('error', () => {}); // The callback of each write hears of it too.

  /** Without a chunk, ends the input. */
  async function feed(chunk?: Buffer): Promise<Row[]> {
    const error = await new Promise<unknown>((done) =>
      chunk ? parser.write(chunk, done) : parser.end(done),
    );
    if (error instanceof CsvError) throw malformed(line, PROBLEMS[error.code] ?? error.message);
    if (error) throw error;
    return rows.splice(0);
  }

  let heldBytes = 0;
  for await (const chunk of chunks) {
    const complete = await feed(chunk);
    heldBytes = complete.length > 0 ? 0 : heldBytes + chunk.length;
    if (heldBytes > maxBytes)
      throw malformed(line, `the record does not end within ${maxBytes} bytes; is a quote never closed?`);
    yield complete;
  }
  yield await feed();
}

class Header {
  readonly #row: Row;
  /** The JSON that precedes each value. Undefined for a column with no name, which must stay empty. */
  readonly #keys: readonly (string | undefined)[];
  #hasRecords = false;

  constructor(row: Row, warn: Warn) {
    const names = new Set<string>();
    for (const name of row.fields) {
      if (names.has(name)) throw malformed(row.line, `the header has two columns named ${quote(name)}`);
      if (!isUtf8(Buffer.from(name, 'latin1'))) throw notUtf8(row.line);
      if (!isBlank(name)) names.add(name);
    }
    const padded = [...names].find((name) => /^ | $/.test(name));
    if (padded) warn(`the column ${quote(padded)} has a space at an end; names and values keep their spaces`);
    const numeric = [...names].find((name) => /^-?[\d.]+$/.test(name));
    if (numeric)
      warn(`a column is named ${quote(numeric)}; line ${row.line} is taken for the header, and not sent`);
    this.#row = row;
    this.#keys = row.fields.map((name) => (isBlank(name) ? undefined : `${JSON.stringify(name)}:`));
  }

  /** Joined as text: an object would put names such as `2024` first, and would lose `__proto__`. */
  objectOf({ line, fields }: Row): Buffer {
    const header = `the header on line ${this.#row.line}`;
    const advice = this.#hasRecords ? '' : '; the header must be one row, with no title above it';
    if (fields.length !== this.#keys.length)
      throw malformed(
        line,
        `the record has ${count(fields)}, and ${header} has ${count(this.#keys)}${advice}`,
      );
    if (fields.length > 1 && fields.every((field, i) => field === this.#row.fields[i]))
      throw malformed(line, `the record repeats ${header}`);
    const members: string[] = [];
    for (const [i, field] of fields.entries()) {
      const key = this.#keys[i];
      if (key) members.push(key + JSON.stringify(field));
      else if (!isBlank(field))
        throw malformed(
          line,
          `column ${i + 1} has a value, and no name in ${header}; name that column${advice}`,
        );
    }
    const body = Buffer.from(`{${members.join()}}`, 'latin1');
    if (!isUtf8(body)) throw notUtf8(line);
    this.#hasRecords = true;
    return body;
  }
}

function isBlank(field: string): boolean {
  return /^[ \t]*$/.test(field);
}

function count({ length }: readonly unknown[]): string {
  return length === 1 ? '1 field' : `${length} fields`;
}
