import { extendChainHash, HASH_BYTES, sliceFrames } from '@pawl/protocol';
import type { TxsSequenced } from './events';
import type { SequencerState } from './model';
import type { Screened } from './place';

/** An event takes no more once it is this large, so that reading one transaction back is cheap. */
const EVENT_LIMIT = { bytes: 512 * 1024, txs: 2048 };

/** Neighbouring transactions of one request, which are copied as one piece. */
interface Span {
  readonly request: Screened;
  readonly start: number;
  end: number;
}

/** Cuts newly placed transactions into events, with as little copying as it can. */
export class EventBuilder {
  private readonly events: TxsSequenced[] = [];
  private spans: Span[] = [];
  private txs = 0;
  private bytes = 0;

  constructor(private readonly state: SequencerState) {}

  add(request: Screened, position: number): void {
    const last = this.spans.at(-1);
    if (last?.request === request && last.end === position) last.end++;
    else this.spans.push({ request, start: position, end: position + 1 });
    const { starts } = request.frames;
    this.bytes += (starts[position + 1] ?? 0) - (starts[position] ?? 0);
    if (++this.txs >= EVENT_LIMIT.txs || this.bytes >= EVENT_LIMIT.bytes) this.cut();
  }

  finish(): TxsSequenced[] {
    if (this.txs > 0) this.cut();
    return this.events;
  }

  private cut(): void {
    const previous = this.events.at(-1);
    const start = previous?.end ?? this.state.size;
    const fromChainHash = previous?.chainHash ?? this.state.chainHash;
    const ids = this.join(({ request, start, end }) =>
      request.ids.subarray(start * HASH_BYTES, end * HASH_BYTES),
    );
    const bodies = this.join(({ request, start, end }) => sliceFrames(request.frames, start, end).bytes);
    const chainHash = extendChainHash(fromChainHash, ids);
    // Not through `make`, whose validation is slow enough to show in the latency of a small request.
    const end = start + this.txs;
    this.events.push({ type: 'TxsSequenced', v: 1, start, end, fromChainHash, chainHash, ids, bodies });
    this.spans = [];
    this.txs = this.bytes = 0;
  }

  /** A copy, unless the piece is most of its buffer: an event must not keep a whole request alive. */
  private join(pieceOf: (span: Span) => Uint8Array): Uint8Array {
    const pieces = this.spans.map(pieceOf);
    const [first] = pieces;
    return first && pieces.length === 1 && 2 * first.length > first.buffer.byteLength
      ? first
      : Buffer.concat(pieces);
  }
}
