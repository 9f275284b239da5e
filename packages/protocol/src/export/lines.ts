// The four kinds of line in an export, which docs/formats.md describes.
import type { BatchHeader } from '../batch';
import { isCount, isHash, parseBase64, toBase64, toUtf8 } from '../encoding';
import { mustHold, VerificationError } from '../errors';
import { MAX_TX_BYTES } from '../limits';
import { printable } from '../printable';
import { isTime } from '../time';

export const EXPORT_FORMAT = 'pawl export v1';

/** JSON may spend six bytes on each byte of a body. */
export const MAX_EXPORT_LINE_BYTES = 6 * MAX_TX_BYTES + 4096;

export interface HeaderLine {
  readonly type: 'header';
  readonly format: string;
  readonly origin: string;
  readonly start: number;
  readonly end: number;
  /** Of the tree of the transactions below `start`. */
  readonly frontier: readonly string[];
}

export interface BatchLine extends BatchHeader {
  readonly type: 'batch';
}

export type TxLine = {
  readonly type: 'tx';
  readonly index: number;
  readonly id: string;
  /** The timestamp of its batch. */
  readonly time: string;
} & ({ readonly body: string } | { readonly base64: string });

export interface FooterLine {
  readonly type: 'footer';
  /** The consistency proof from the tree that ends with the range to the last batch. */
  readonly toBatch: readonly string[];
  /** The consistency proof from the last batch to the checkpoint. */
  readonly toCheckpoint: readonly string[];
  readonly checkpoint: string;
}

export type ExportLine = HeaderLine | BatchLine | TxLine | FooterLine;

type Fields = Readonly<Record<string, (value: unknown) => boolean>>;

// A lone surrogate would hash like U+FFFD.
const isText = (value: unknown): boolean => typeof value === 'string' && value.isWellFormed();
const isHashes = (value: unknown): boolean => Array.isArray(value) && value.every(isHash);

const TX = { type: isText, index: isCount, id: isText, time: isText };
const BINARY_TX: Fields = { ...TX, base64: isText };
const FIELDS = new Map<unknown, Fields>([
  [
    'header',
    { type: isText, format: isText, origin: isText, start: isCount, end: isCount, frontier: isHashes },
  ],
  [
    'batch',
    {
      ...{ type: isText, number: isCount, start: isCount, end: isCount, timestamp: isTime },
      ...{ parent: isHash, chainHash: isHash, root: isHash, hash: isHash, signature: isText },
    },
  ],
  ['tx', { ...TX, body: isText }],
  ['footer', { type: isText, toBatch: isHashes, toCheckpoint: isHashes, checkpoint: isText }],
]);

const decoder = new TextDecoder('utf-8', { ignoreBOM: true });

export function batchLine(batch: BatchHeader): BatchLine {
  const { number, start, end, timestamp, parent, chainHash, root, hash, signature } = batch;
  return { type: 'batch', number, start, end, timestamp, parent, chainHash, root, hash, signature };
}

export function txLine(index: number, id: string, time: string, bytes: Uint8Array): TxLine {
  const body = asText(bytes);
  return body === undefined
    ? { type: 'tx', index, id, time, base64: toBase64(bytes) }
    : { type: 'tx', index, id, time, body };
}

/** A string stands for its UTF-8. */
export function bodyOfLine(line: TxLine): string | Uint8Array {
  if ('body' in line) return line.body;
  const bytes = parseBase64(line.base64);
  mustHold(bytes !== undefined, '"base64" is not standard base64');
  // Otherwise a record could be hidden from whoever searches the bodies.
  mustHold(asText(bytes) === undefined, 'this body is text, and belongs in "body"');
  return bytes;
}

/** Without its line end, and safe to show on a terminal. */
export function formatExportLine(line: ExportLine): string {
  return printable(JSON.stringify(line));
}

/** Checks the form alone. A line has exactly its kind's fields, since a reader might believe any other. */
export function parseExportLine(text: string): ExportLine {
  const line = parseObject(text);
  const fields = line.type === 'tx' && 'base64' in line ? BINARY_TX : FIELDS.get(line.type);
  mustHold(fields !== undefined, 'this is not a line of an export');
  if (line.type === 'header' && line.format !== EXPORT_FORMAT)
    throw new VerificationError(`the format is not "${EXPORT_FORMAT}", which is all that this version reads`);

  let strings = 0;
  for (const name in fields) {
    const value = line[name];
    if (!fields[name]?.(value)) throw new VerificationError(`"${name}" is missing or malformed`);
    strings += 1 + (typeof value === 'string' ? 1 : Array.isArray(value) ? value.length : 0);
  }
  // Counting in the text also finds a field that is there twice, of which JSON.parse shows only the last.
  if (countStrings(text) === strings) return line as unknown as ExportLine;
  const extra = Object.keys(line).find((name) => !Object.hasOwn(fields, name));
  throw new VerificationError(
    extra === undefined
      ? 'a field is there twice'
      : `nothing signs the field ${JSON.stringify(extra.slice(0, 40))}`,
  );
}

function parseObject(text: string): Record<string, unknown> {
  try {
    return Object(JSON.parse(text)) as Record<string, unknown>;
  } catch (cause) {
    throw new VerificationError('this is not one whole JSON object, as each line of an export is', { cause });
  }
}

/** `json` is known to be valid. Names count as strings. */
function countStrings(json: string): number {
  let quotes = 0;
  for (let at = json.indexOf('"'); at >= 0; at = json.indexOf('"', at + 1)) {
    let backslashes = 0;
    while (json[at - 1 - backslashes] === '\\') backslashes++;
    if (backslashes % 2 === 0) quotes++;
  }
  return quotes / 2;
}

/** Undefined unless the bytes are UTF-8. A decoder that throws would be slow on a chain of binary bodies. */
function asText(bytes: Uint8Array): string | undefined {
  const text = decoder.decode(bytes);
  if (!text.includes('\ufffd')) return text;
  const again = toUtf8(text);
  return again.length === bytes.length && again.every((byte, at) => byte === bytes[at]) ? text : undefined;
}
