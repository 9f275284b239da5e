import type { BlockOptions } from '@pawl/node';
import { STREAM_CHUNK_BYTES } from '../backpressure/limits';
import type { Call } from '../http/call';
import { formatEventHead, formatPosition, streamEvents, type EventStream } from './event-stream';
import { encodeText, type Piece } from './feed';

export async function streamBlocks(
  call: Call,
  from: number | undefined,
  contents: BlockOptions,
): Promise<void> {
  const { chain } = call;
  const kind = ['block', ...(['receipts', 'diff', 'config'] as const).filter((part) => contents[part])].join(
    '+',
  );
  const eventOf = (number: number): Promise<Piece> =>
    call.services.feed.get(chain.name, kind, number, async () => {
      const event = `${formatEventHead('block', number + 1)}${await chain.blockJson(number, contents)}\n\n`;
      return [{ position: number, bytes: encodeText(event) }];
    });

  let next = from ?? chain.lastSealed() + 1;
  // While a refusal can still be a status: the archive file may be gone, or the chain may seal no blocks.
  await (next <= chain.lastSealed() ? eventOf(next) : chain.block('latest'));

  await streamEvents(call, async (stream) => {
    if (from === undefined) await stream.write(formatPosition(next));
    for (; await stream.until(() => chain.lastSealed() >= next); next++)
      await writeInSlices(stream, () => eventOf(next));
  });
}

/**
 * A block with its receipts can run to megabytes. So it goes out in small copies, and is only weakly held between
 * them: if the subscriber stalls for long, it is collected and later read again.
 */
async function writeInSlices(stream: EventStream, read: () => Promise<Piece>): Promise<void> {
  let held: WeakRef<Piece> | undefined;
  async function sliceAt(offset: number): Promise<Buffer> {
    const piece = held?.deref() ?? (await read());
    held = new WeakRef(piece);
    return Buffer.from(piece.bytes.subarray(offset, offset + STREAM_CHUNK_BYTES));
  }

  for (let offset = 0; ; offset += STREAM_CHUNK_BYTES) {
    const slice = await sliceAt(offset);
    await stream.write(slice);
    if (slice.length < STREAM_CHUNK_BYTES) return;
  }
}
