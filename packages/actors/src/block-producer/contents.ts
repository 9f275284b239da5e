import { merkleRoot, type Block, type Consumed, type PendingBlock } from '@pawl/protocol';
import { DamageError, type Catalog, type View } from '@pawl/runtime';
import { isOpening, writesOnOpening, type BlockProducerEvent, type Opening } from './events';
import { locateOpening, locateResults } from './projection';
import {
  outlineOf,
  parseResults,
  parseWrites,
  splitResults,
  type StateWrite,
  type StoredResult,
} from './results';

const EVENTS_PER_READ = 64;
export const ROOT_OF_NO_RECEIPTS = merkleRoot([]);

/** One chain's stored events, at one offset. */
export interface StoredChain {
  readonly catalog: Catalog;
  readonly view: View;
  readonly chain: string;
}

export interface StoredContents {
  /** As text: parsed, a block's receipts can take twenty times the room. */
  readonly results: readonly StoredResult[];
  /** The messages that it consumed, in order. */
  readonly consumed: readonly Consumed[];
  /** Each key that the block wrote, with the JSON of its last value. */
  readonly diff: ReadonlyMap<string, string>;
}

/** What a sealed or pending block holds, from its events. Anything missing or out of place is damage. */
export async function readContents(stored: StoredChain, block: PendingBlock): Promise<StoredContents> {
  const damaged = (problem: string): DamageError =>
    new DamageError(`Block ${block.number} of "${stored.chain}" is damaged: ${problem}`);
  const opening = await readOpening(stored, block.number);
  if (!opening) throw damaged('its opening is missing');

  const results: StoredResult[] = [];
  const consumed: Consumed[] = [];
  const diff = new Map<string, string>();
  const apply = (writes: readonly StateWrite[]): void => writes.forEach(([key, json]) => diff.set(key, json));
  apply(parseWrites(writesOnOpening(opening)));
  const contents = { results, consumed, diff };
  if (!opening.app) return contents;

  let inOrder = true;
  for await (const bytes of readResults(stored, block.start, block.end)) {
    try {
      for (const result of parseResults(bytes)) {
        const receipt = outlineOf(result);
        inOrder &&= receipt.index === block.start + results.length;
        for (const message of receipt.consumed) consumed.push(message);
        results.push(result);
        apply(result.writes);
      }
    } catch (error) {
      throw damaged(`its results cannot be read (${String(error)})`);
    }
  }
  if (!inOrder || results.length !== block.end - block.start) {
    throw damaged(`its ${results.length} receipts are not those from ${block.start} up to ${block.end}`);
  }
  return contents;
}

/** Finds receipts and their writes in rising order of index, with one read for each run. What no app executed has none. */
export function resultFinder(stored: StoredChain): (index: number) => Promise<StoredResult | null> {
  let run = { start: 0, end: 0, lines: [] as Uint8Array[] };
  async function runAtOrAfter(index: number): Promise<typeof run> {
    for await (const offset of locateResults(stored.view, stored.chain, index, index + 1)) {
      const event = await readEvent(stored, offset);
      if (event?.type === 'TxsExecuted')
        return { start: event.start, end: event.end, lines: splitResults(event.results) };
    }
    return { start: Infinity, end: Infinity, lines: [] };
  }
  return async (index) => {
    if (index >= run.end) run = await runAtOrAfter(index);
    const line = run.lines[index - run.start];
    const [result] = line ? parseResults(line) : [];
    return result ?? null;
  };
}

/** Whether an app ran in this block. A sealed block's events may be in cold storage, so its header is asked. */
export async function hasReceipts(stored: StoredChain, block: Block | PendingBlock): Promise<boolean> {
  if ('receiptsRoot' in block) return block.receiptsRoot !== ROOT_OF_NO_RECEIPTS;
  return (await readOpening(stored, block.number))?.app !== null;
}

export async function readOpening(stored: StoredChain, number: number): Promise<Opening | null> {
  const offset = await locateOpening(stored.view, stored.chain, number);
  const event = offset === null ? null : await readEvent(stored, offset);
  return event && isOpening(event) && event.number === number ? event : null;
}

/** Many small events are fetched together; a block's results are bounded, so their sum is too. */
async function* readResults(
  { catalog, view, chain }: StoredChain,
  start: number,
  end: number,
): AsyncGenerator<Uint8Array, void> {
  const offsets: number[] = [];
  for await (const offset of locateResults(view, chain, start, end)) offsets.push(offset);
  for (let at = 0; at < offsets.length; at += EVENTS_PER_READ) {
    for (const event of await catalog.events<BlockProducerEvent>(
      view,
      chain,
      offsets.slice(at, at + EVENTS_PER_READ),
    ))
      if (event.type === 'TxsExecuted') yield event.results;
  }
}

export async function readEvent(
  { catalog, view, chain }: StoredChain,
  offset: number,
): Promise<BlockProducerEvent | undefined> {
  return (await catalog.events<BlockProducerEvent>(view, chain, [offset]))[0];
}
