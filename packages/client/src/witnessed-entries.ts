// Shows that entries lie under a witnessed checkpoint. A size alone shows nothing, since the operator can sign two histories.
import {
  appendLeaves,
  decodeBlockLogEntry,
  EMPTY_FRONTIER,
  entryHashes,
  isHash,
  mustHold,
} from '@pawl/protocol';
import { parseEntryBundle, rootOf, TILE_WIDTH, tileWidth, VerificationError } from '@pawl/protocol';
import { verifyConsistency, type Block, type Frontier } from '@pawl/protocol';
import { BLOCK_LOG, readTile, type SignedLog } from './logs';
import { untilReady, type Patience } from './not-yet';
import type { Session } from './session';

/** Checks consecutive runs of a log's entries. It keeps only the frontier of the tree so far. */
export class WitnessedRuns {
  readonly #session: Session;
  readonly #log: SignedLog;
  readonly #from: number;
  #frontier: Frontier | undefined;

  constructor(session: Session, log: SignedLog, from: number) {
    this.#session = session;
    this.#log = log;
    this.#from = from;
  }

  /** Waits for the witnesses, and throws unless they cosigned these entries at this place. */
  async check(entries: readonly Uint8Array[], patience: Patience): Promise<void> {
    const [session, log] = [this.#session, this.#log];
    const start = this.#frontier?.size ?? this.#from;
    const size = start + entries.length;
    const witnessed = await session.witnessed(log).covering(size, patience);
    const { frontier } = appendLeaves(
      this.#frontier ?? (await this.#readFrontier(patience)),
      entryHashes(entries),
    );
    const { hashes } =
      size === witnessed.size
        ? { hashes: [] }
        : await untilReady(session, patience, () =>
            session.get(log.consistency, { from: size, to: witnessed.size }, patience.signal),
          );
    try {
      verifyConsistency({ size, root: rootOf(frontier) }, witnessed, hashes);
    } catch (cause) {
      const failure = `the node sent other ${log.entries} from ${start} to ${size - 1} than the witnesses cosigned`;
      throw new VerificationError(failure, { cause });
    }
    this.#frontier = frontier;
  }

  /**
   * Checks as many of these entries as are witnessed, at least one, and gives their count. Entries that were lost with
   * their operator show as false once the first is replaced, and the log may not reach the last for a long time.
   */
  async checkSome(entries: readonly Uint8Array[], patience: Patience): Promise<number> {
    const start = this.#frontier?.size ?? this.#from;
    const { size } = await this.#session.witnessed(this.#log).covering(start + 1, patience);
    const some = entries.slice(0, size - start);
    await this.check(some, patience);
    return some.length;
  }

  /**
   * The proof of a tree's last entry holds the roots of all the complete subtrees before that entry. They are the node's
   * word, but false ones cannot lead to a witnessed root.
   */
  async #readFrontier(patience: Patience): Promise<Frontier> {
    const size = this.#from;
    if (size === 0) return EMPTY_FRONTIER;
    const { hashes } = await untilReady(this.#session, patience, () =>
      this.#session.get(this.#log.inclusion, { index: size, size: size + 1 }, patience.signal),
    );
    const subtrees = size.toString(2).replaceAll('0', '').length;
    mustHold(
      Array.isArray(hashes) && hashes.length === subtrees && hashes.every(isHash),
      `the node sent a malformed proof of ${this.#log.entry} ${size}`,
    );
    return { size, hashes: hashes.toReversed() };
  }
}

/** Reads single entries. It checks a whole bundle at a time and keeps the last, so that neighbours cost no request. */
export class WitnessedEntries {
  readonly #session: Session;
  readonly #log: SignedLog;
  #bundle = { start: 0, entries: [] as readonly Uint8Array[] };

  constructor(session: Session, log: SignedLog) {
    this.#session = session;
    this.#log = log;
  }

  /** Waits for the witnesses, and gives the entry that they cosigned. */
  async at(index: number, patience: Patience): Promise<Uint8Array> {
    const kept = this.#bundle.entries[index - this.#bundle.start];
    if (kept) return kept;
    const [session, log] = [this.#session, this.#log];
    const { size } = await session.witnessed(log).covering(index + 1, patience);
    const number = Math.floor(index / TILE_WIDTH);
    const [start, width] = [number * TILE_WIDTH, tileWidth('entries', number, size)];
    const entries = parseEntryBundle(
      await untilReady(session, patience, () =>
        readTile(session, log, { level: 'entries', index: number, width }, patience.signal),
      ),
    );
    mustHold(entries?.length === width, `the node sent a malformed bundle from ${log.entry} ${start}`);
    await new WitnessedRuns(session, log, start).check(entries, patience);
    this.#bundle = { start, entries };
    return entries[index - start] as Uint8Array;
  }
}

/** Holds signed blocks against the witnessed block log. */
export class WitnessedBlocks {
  readonly #entries: WitnessedEntries;

  constructor(session: Session) {
    this.#entries = new WitnessedEntries(session, BLOCK_LOG);
  }

  async check({ number, hash }: Block, patience: Patience): Promise<void> {
    const { blockHash } = decodeBlockLogEntry(await this.#entries.at(number, patience));
    mustHold(blockHash === hash, `the node sent another block ${number} than the witnesses cosigned`);
  }
}
