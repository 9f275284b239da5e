// Tells input that is not what it is being read as. What is sequenced stays for good, so nothing is guessed.
import { isUtf8 } from 'node:buffer';
import { UsageError } from '../failure';
import { malformed, type Entries, type Entry } from './entry';
import { isStartOfJson } from './json-array';
import { bomLength } from './peek';

const SAMPLE_BYTES = 4096;
const UNPACK = 'unpack it first';
const EXPORT = 'export its data as CSV';

/** Matched against the first bytes, as Latin-1. */
/* eslint-disable no-control-regex */
const NOT_TEXT: readonly (readonly [signature: RegExp, kind: string, remedy: string])[] = [
  [/^PK(\x03\x04|\x05\x06)/, 'a zip file or a spreadsheet', `${UNPACK}, or ${EXPORT}`],
  [/^\xd0\xcf\x11\xe0/, 'an Office file', EXPORT],
  [/^(PAR1\x15|SQLite format 3\0)/, 'a database file', EXPORT],
  [/^\x1f\x8b\x08/, 'compressed twice', UNPACK],
  [/^(\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18)/, 'compressed with zstd', UNPACK],
  [/^BZh[1-9](1AY&SY|\x17rE8P)/, 'compressed with bzip2', UNPACK],
  [/^\xfd7zXZ\0/, 'compressed with xz', UNPACK],
  [/^\x04\x22\x4d\x18/, 'compressed with LZ4', UNPACK],
  [/^(7z\xbc\xaf|Rar!\x1a\x07|[^]{257}ustar(\0| {2}\0))/, 'an archive', UNPACK],
  [/^(%PDF-\d|\x89PNG\r\n|\xff\xd8\xff|GIF8[79]a)/, 'a document or an image', 'take its text out first'],
  [/^(\xff\xfe\0\0|\0\0\xfe\xff)/, 'UTF-32', 'save it as UTF-8'],
  [/^([^\0]\0){3}[^\0]/, 'UTF-16 with no BOM', 'read it with --encoding utf-16le'],
  [/^(\0[^\0]){4}/, 'UTF-16 with no BOM', 'read it with --encoding utf-16be'],
];
/** Logs hold the others: tabs, escape sequences and separators. */
const RARE_IN_TEXT = /[\0\x02-\x06\x0e-\x1a]/g;
/* eslint-enable no-control-regex */

/** What kind of compressed file or archive this is, if it is one. */
export function packingOf(head: Buffer): string | undefined {
  const sample = head.toString('latin1', 0, SAMPLE_BYTES);
  return NOT_TEXT.find(([signature, , remedy]) => remedy.startsWith(UNPACK) && signature.test(sample))?.[1];
}

export function refuseBinary(head: Buffer): void {
  const sample = head.toString('latin1', 0, SAMPLE_BYTES);
  const [, kind, remedy] = NOT_TEXT.find(([signature]) => signature.test(sample)) ?? [];
  if (kind) throw new UsageError(`the input is ${kind}; ${remedy}, or send it as one transaction with --raw`);
  const rare = sample.match(RARE_IN_TEXT)?.length ?? 0;
  // Without its last bytes, which may be a part of a character.
  const isText = [0, 1, 2, 3].some((cut) => isUtf8(head.subarray(0, sample.length - cut)));
  if (!isText && rare >= Math.max(4, sample.length / 32))
    throw new UsageError(
      'the input is not text; send it as one transaction with --raw, or cut it at each LF with --format lines',
    );
}

/** A row of two or more names, and then a row with the same delimiter or with an open quote. */
const TABLE =
  /^(?:sep=.\r?\n|"?\p{L}[\p{L}\p{N} _.()/%#-]*"?(?:([,;\t])"?\p{L}[\p{L}\p{N} _.()/%#-]*"?)+\r?\n(?:"|.*\1))/u;

export function looksLikeCsv(name: string, head: Buffer): boolean {
  return /\.[ct]sv(\.gz)?$/i.test(name) || TABLE.test(head.toString('utf8', bomLength(head), SAMPLE_BYTES));
}

const JSON_NAME = /\.(json|jsonl|ndjson)(\.gz)?$/i;
const [TAB, SPACE, QUOTE, BACKSLASH] = [0x09, 0x20, 0x22, 0x5c];
const [OPEN_ARRAY, CLOSE_ARRAY, OPEN_OBJECT, CLOSE_OBJECT] = [0x5b, 0x5d, 0x7b, 0x7d];

/** Passes lines on, unless they are pieces of JSON, or are not JSON in a file that is named as such. `asLines` says how to send them all the same. */
export async function* refuseJsonPieces(
  lines: Entries,
  name: string,
  asLines: string,
): AsyncGenerator<Entry[]> {
  const isNamedJson = JSON_NAME.test(name);
  let isFirst = true;
  for await (const group of lines) {
    const entries = [...group];
    for (const { line, body } of entries) {
      if (!isFirst && !isNamedJson) break;
      if (body && !isJson(body)) {
        const opened = unclosedBracket(body);
        if (opened && isFirst && goesOn(body))
          throw malformed(line, `${printedOverLines(opened)}; ${asLines}`);
        if (isNamedJson)
          throw malformed(
            line,
            `${opened ? 'the JSON does not end on its line' : 'the line is not JSON'}; ${asLines}`,
          );
      }
      isFirst = false;
    }
    yield entries;
  }
}

function isJson(line: Buffer): boolean {
  try {
    JSON.parse(line.toString('latin1'));
    return true;
  } catch {
    return false;
  }
}

function printedOverLines(bracket: number): string {
  return bracket === OPEN_ARRAY
    ? 'a JSON array goes on past this line; --format json sends each of its elements'
    : 'a JSON object goes on past this line; --raw sends it as one transaction, and --format json takes an array';
}

/** The first test also catches what is nearly JSON, such as Python's output. */
function goesOn(line: Buffer): boolean {
  const text = line.toString('latin1');
  return /[[{,]$/.test(text.trimEnd()) || isStartOfJson(text);
}

/** The bracket that a line starts with, if the line does not close it. */
function unclosedBracket(line: Buffer): number | undefined {
  const first = line.find((byte) => byte !== SPACE && byte !== TAB);
  if (first !== OPEN_ARRAY && first !== OPEN_OBJECT) return undefined;
  let depth = 0;
  for (let at = 0, inString = false; at < line.length; at++) {
    const byte = line[at];
    if (byte === QUOTE) inString = !inString;
    else if (inString) at += byte === BACKSLASH ? 1 : 0;
    else if (byte === OPEN_ARRAY || byte === OPEN_OBJECT) depth++;
    else if (byte === CLOSE_ARRAY || byte === CLOSE_OBJECT) depth--;
  }
  return depth > 0 ? first : undefined;
}

/** One line that is a whole array of objects, or any array in a `.json` file, is more likely a list of transactions than a transaction. */
export function looksLikeJsonArray(name: string, head: Buffer): boolean {
  const text = head.toString('latin1', bomLength(head));
  return /^\[[^\n]*(?:\]\r?\n)?$/.test(text) && (/^\[ ?\{ ?"/.test(text) || /\.json(\.gz)?$/i.test(name));
}
