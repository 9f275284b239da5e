import { createHash } from 'node:crypto';
import { NUMBER_BYTES, pack, readNumber, Space, under, withSnapshot } from '@pawl/journal';
import type { Entry, KeyRange, Reader, Store, View, Write } from '@pawl/journal';
import { sha256Hex } from '@pawl/protocol';
import { REBUILD, REPAIR, type Problem } from './problem';

const FLUSH_WRITES = 4096;
/** A longer value is remembered by its hash. */
const SHORT_VALUE_BYTES = 32;
/** A space and a table's letter. */
const TABLE_PREFIX_BYTES = 2;
const READ_AHEAD = 64;

/** What replay says that the store must hold: in a scratch store, each key with the offset that last wrote it. */
export class ExpectedKeys {
  private readonly waiting: Write[] = [];

  constructor(
    private readonly view: View,
    private readonly scratch: Store,
  ) {}

  async add(writes: readonly Write[], offset: number): Promise<void> {
    for (const write of writes) {
      if (write.kind !== 'put') this.waiting.push(write);
      else this.waiting.push({ kind: 'put', key: write.key, value: pack(offset, summaryOf(write.value)) });
    }
    if (this.waiting.length >= FLUSH_WRITES) await this.flush();
  }

  /** The key that differs and was written first. Without `all`, replay began late and cannot know every key. */
  async firstDifference(all: boolean): Promise<Problem | null> {
    await this.flush();
    let first: Problem | null = null;
    await withSnapshot(this.scratch, async (expected) => {
      for (const range of [Space.segments, Space.uploads, Space.projections].map(under)) {
        for await (const [wanted, stored] of pairUp(expected, this.view, range)) {
          const problem = wanted || all ? compare(wanted, stored) : null;
          if (problem && (!first || (problem.offset ?? Infinity) < (first.offset ?? Infinity)))
            first = problem;
        }
      }
    });
    return first;
  }

  /** Visits each key of a range that is expected so far, with the SHA-256 of its value in hex. */
  async eachValueHash(range: KeyRange, visit: (key: Buffer, hash: string) => Promise<void>): Promise<void> {
    await this.flush();
    await withSnapshot(this.scratch, async (expected) => {
      for await (const { key, value } of expected.scan(range, { readAhead: READ_AHEAD })) {
        const summary = value.subarray(NUMBER_BYTES);
        await visit(key, summary.length < SHORT_VALUE_BYTES ? sha256Hex(summary) : summary.toString('hex'));
      }
    });
  }

  private flush(): Promise<void> {
    return this.scratch.commit(this.waiting.splice(0));
  }
}

function summaryOf(value: Uint8Array): Uint8Array {
  return value.length < SHORT_VALUE_BYTES ? value : createHash('sha256').update(value).digest();
}

function compare(wanted: Entry | null, stored: Entry | null): Problem | null {
  const key = (wanted ?? stored)?.key;
  if (!key || (wanted && stored && wanted.value.subarray(NUMBER_BYTES).equals(summaryOf(stored.value))))
    return null;
  const isCatalog = key[0] !== Space.projections[0];
  const nameAt = isCatalog ? Space.segments.length : TABLE_PREFIX_BYTES;
  const nameEnd = Math.max(nameAt, key.indexOf(0, nameAt));
  const list = key[0] === Space.uploads[0] ? 'The list of uploads' : 'The list of segments';
  const table = isCatalog ? list : `Table "${key.toString('latin1', 1, nameAt)}"`;
  const fault = !stored
    ? 'lacks the key'
    : wanted
      ? 'has a wrong value for the key'
      : 'has, from no event, the key';
  return {
    kind: 'projection',
    offset: wanted && readNumber(wanted.value, 0),
    chain: key.toString('utf8', nameAt, nameEnd),
    problem: `${table} ${fault} ${key.toString('hex', nameEnd + 1, nameEnd + 65)}`,
    remedy: isCatalog ? REPAIR : REBUILD,
  };
}

/** The entries of two stores side by side, with null where one lacks a key. */
async function* pairUp(
  left: Reader,
  right: Reader,
  range: KeyRange,
): AsyncGenerator<[Entry | null, Entry | null], void> {
  const [lefts, rights] = [left, right].map((reader) =>
    reader.scan(range, { readAhead: READ_AHEAD })[Symbol.asyncIterator](),
  ) as [AsyncIterator<Entry>, AsyncIterator<Entry>];
  const next = async (entries: AsyncIterator<Entry>): Promise<Entry | null> => {
    const result = await entries.next();
    return result.done ? null : result.value;
  };
  try {
    for (let [a, b] = [await next(lefts), await next(rights)]; a || b;) {
      const order = a && b ? Buffer.compare(a.key, b.key) : a ? -1 : 1;
      yield [order <= 0 ? a : null, order >= 0 ? b : null];
      if (order <= 0) a = await next(lefts);
      if (order >= 0) b = await next(rights);
    }
  } finally {
    await lefts.return?.();
    await rights.return?.();
  }
}
