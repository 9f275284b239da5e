// Finding blocks by height. Some chains leave heights empty, and a backend that lags can make any height look empty,
// or give a block of a dead fork. Only a parent hash settles what stands at a height.
import type { StoredHeader } from '../head-tracker/projection';
import { EvmError, refusalOf, type EvmHeader } from './evm-reader';
import type { Session } from './session';

/** How many heights in a row may have no block: if the node calls them null rounds, and if it does not. */
const MAX_GAP = { heights: 10_000, unexplained: 64 };
const HEADERS_AT_ONCE = 16;

/** An error says why there is none. For an empty height, nodes give an error, null, or the block before it. */
export async function headerAt({ evm, signal }: Session, height: number): Promise<EvmHeader | EvmError> {
  const header = await evm.header(height, signal).catch(refusalOf);
  if (!header) return new EvmError(`the RPC has no block ${height}`, 'refused');
  if (header instanceof EvmError || header.number === height) return header;
  return new EvmError(`the RPC gave block ${header.number} for block ${height}`, 'refused');
}

/** Heights in a row at which the node gave no block. */
export class Gap {
  /** Why the first of them has none. Null while there is no such height. */
  cause: EvmError | null = null;
  private heights = 0;
  private unexplained = 0;

  /** Throws once the gap is too long to be believed. */
  widen(absence: EvmError): void {
    this.cause ??= absence;
    if (absence.kind !== 'nullRound' && ++this.unexplained > MAX_GAP.unexplained) throw this.cause;
    if (++this.heights > MAX_GAP.heights)
      throw new Error(`more than ${MAX_GAP.heights} heights in a row have no block: ${this.cause.message}`);
  }
}

/** The first block that the node gives from `height` on. `top` is a block at or above that height. */
export async function firstFrom<Top extends StoredHeader>(
  session: Session,
  height: number,
  top: Top,
): Promise<EvmHeader | Top> {
  for (const gap = new Gap(); height < top.number; height++) {
    const header = await headerAt(session, height);
    if (!(header instanceof EvmError)) return header;
    gap.widen(header);
  }
  return top;
}

/** Follows parent hashes down from `top`, to the first block at or below `height` and the child that names it. */
export async function descend<Top extends StoredHeader>(
  session: Session,
  top: Top,
  height: number,
): Promise<{ block: EvmHeader; child: EvmHeader | Top }> {
  // Asking by number only saves round trips: an answer is used if a child names its hash.
  let guesses: (EvmHeader | EvmError)[] = [];
  let guessedTo = top.number;
  for (let child: EvmHeader | Top = top; ;) {
    const { number } = child;
    if (number <= guessedTo) {
      guessedTo = Math.max(height, number - HEADERS_AT_ONCE);
      const heights = Array.from({ length: number - guessedTo }, (_, i) => guessedTo + i);
      guesses = await Promise.all(heights.map((each) => headerAt(session, each)));
    }
    const block: EvmHeader =
      guesses.find((guess) => isParent(guess, child)) ?? (await parentOf(session, child));
    if (block.number <= height) return { block, child };
    child = block;
  }
}

async function parentOf(session: Session, child: StoredHeader): Promise<EvmHeader> {
  const byHash = await session.evm.headerByHash(child.parent, session.signal).catch(refusalOf);
  if (isParent(byHash, child)) return byHash;
  for (let height = child.number - 1, gap = new Gap(); height >= 0; height--) {
    const header = await headerAt(session, height);
    if (isParent(header, child)) return header;
    if (!(header instanceof EvmError)) break;
    gap.widen(header);
  }
  throw new Error(`the RPC does not give the parent of block ${child.number}, ${child.parent}`);
}

function isParent(answer: EvmHeader | EvmError | null, child: StoredHeader): answer is EvmHeader {
  return !(answer instanceof EvmError) && answer?.hash === child.parent && answer.number < child.number;
}
