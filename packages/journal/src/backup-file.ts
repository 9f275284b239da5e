// A backup: a line that names the format, then chunks. Each has a kind, a length, a CRC-32 of these two, a body,
// and a CRC-32 that runs over all bodies so far, so that no chunk can be dropped, repeated or moved.
import { crc32 } from 'node:zlib';
import { DamageError } from './errors';
import { FORMAT_VERSION, requireKnownFormat } from './format';

const FIRST_LINE = `pawl backup ${FORMAT_VERSION}\n`;
const HEADER_BYTES = 9;
const CRC_BYTES = 4;
/** Far above any one event. */
const MAX_BODY_BYTES = 256 * 1024 * 1024;

export const ChunkKind = {
  /** Keys and values of the store, each behind its 4-byte length. */
  entries: 1,
  /** The name of a file in the archive. Its bytes follow. */
  file: 2,
  bytes: 3,
  /** A `BackupSummary` as JSON. Nothing follows. */
  end: 4,
} as const;

export interface Chunk {
  readonly kind: number;
  readonly body: Buffer;
}

export function damagedBackup(problem: string): DamageError {
  return new DamageError(`The backup ${problem}`, 'Use another backup');
}

export async function* encodeChunks(chunks: AsyncIterable<Chunk>): AsyncGenerator<Buffer, void> {
  let crc = 0;
  yield Buffer.from(FIRST_LINE);
  for await (const { kind, body } of chunks) {
    const trailer = Buffer.allocUnsafe(CRC_BYTES);
    trailer.writeUInt32BE((crc = crc32(body, crc)));
    yield Buffer.concat([headerOf(kind, body.length), body, trailer]);
  }
}

function headerOf(kind: number, length: number): Buffer {
  const header = Buffer.alloc(HEADER_BYTES, kind);
  header.writeUInt32BE(length, 1);
  header.writeUInt32BE(crc32(header.subarray(0, -CRC_BYTES)), HEADER_BYTES - CRC_BYTES);
  return header;
}

/** Yields only chunks whose checksums hold, and the last only once the source has ended too. */
export async function* decodeChunks(source: AsyncIterable<Uint8Array>): AsyncGenerator<Chunk, void> {
  const input = new Input(source[Symbol.asyncIterator]());
  try {
    const format = /^pawl backup ([1-9]\d*)\n$/.exec(await input.line(2 * FIRST_LINE.length))?.[1];
    if (!format) throw damagedBackup(`does not begin with "${FIRST_LINE.trim()}"`);
    requireKnownFormat('The backup', Number(format));
    for (let crc = 0, kind = 0; kind !== ChunkKind.end;) {
      const at = input.position;
      const header = await input.exactly(HEADER_BYTES);
      const length = header.readUInt32BE(1);
      kind = header.readUInt8(0);
      if (!header.equals(headerOf(kind, length)) || length > MAX_BODY_BYTES)
        throw damagedBackup(`fails its checksum at byte ${at}`);
      const body = await input.exactly(length);
      if ((crc = crc32(body, crc)) !== (await input.exactly(CRC_BYTES)).readUInt32BE())
        throw damagedBackup(`fails its checksum in the chunk at byte ${at}`);
      if (kind === ChunkKind.end && (await input.take(1)).length > 0)
        throw damagedBackup('has bytes after its end');
      yield { kind, body };
    }
  } finally {
    await input.source.return?.();
  }
}

class Input {
  position = 0;
  private rest: Uint8Array = new Uint8Array(0);

  constructor(readonly source: AsyncIterator<Uint8Array>) {}

  async line(maxBytes: number): Promise<string> {
    let text = '';
    for (let i = 0; i < maxBytes && !text.endsWith('\n'); i++)
      text += (await this.take(1)).toString('latin1');
    return text;
  }

  /** Fewer where the source ends first. */
  async take(length: number): Promise<Buffer> {
    const pieces: Uint8Array[] = [];
    for (let left = length; left > 0;) {
      if (this.rest.length === 0) {
        const next = await this.source.next();
        if (next.done) break;
        this.rest = next.value;
      }
      const piece = this.rest.subarray(0, left);
      pieces.push(piece);
      this.rest = this.rest.subarray(piece.length);
      this.position += piece.length;
      left -= piece.length;
    }
    return Buffer.concat(pieces);
  }

  async exactly(length: number): Promise<Buffer> {
    const bytes = await this.take(length);
    if (bytes.length < length) throw damagedBackup(`is cut short at byte ${this.position}`);
    return bytes;
  }
}
