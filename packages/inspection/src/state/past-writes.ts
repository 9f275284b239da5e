// The two searches through a chain's past writes: the history of one key, and what a transaction's keys held before it.
import { readOpening, resultFinder, resultsThatWrite, valueInWrites, writesOnOpening } from '@pawl/actors';
import type { Opening, StateWrite, TxsExecuted } from '@pawl/actors';
import { PAGE_SIZES, PawlError } from '@pawl/protocol';
import type { Json, Missing, PastWrite, QueryTo, SearchStep, WritePage } from '@pawl/protocol';
import { blockOf } from '../chain/journey';
import { orMissing, type ChainAt } from '../reading';
import { headerOf, placeWithin, WriteEvents } from './write-events';

/** So that the history of a busy key reaches past its newest block. */
export const WRITES_OF_A_BLOCK = 5;
const MAX_FOUND_CHARACTERS = 4 * 1024 * 1024;
/** Looking through an event for a key takes about this share of the time that reading it does. */
const PASS_COST = 1 / 4;

const COPIED =
  "This mirror has no app, so it has only the block's diff, and not what each transaction wrote.";

type Found = Omit<PastWrite, 'value' | 'time'> & { readonly json: string };

/** An event's writes of a key that lie before an index, newest first. */
function* writesIn(event: Opening | TxsExecuted, key: string, before: number): Generator<Found, void> {
  if (event.type === 'TxsExecuted') {
    for (const { index, json } of resultsThatWrite(event.results, key))
      if (index < before) yield { key, json, block: event.block, by: index };
    return;
  }
  const json = valueInWrites(writesOnOpening(event), key);
  if (json !== undefined)
    yield { key, json, block: event.number, by: event.type === 'BlockOpened' ? 'setup' : 'copy' };
}

async function stepOf(at: ChainAt, walk: WriteEvents, found: readonly Found[]): Promise<SearchStep> {
  const writes = found.map(async ({ json, ...write }) => ({
    ...write,
    value: JSON.parse(json) as Json,
    time: (await headerOf(at, write.block)).timestamp,
  }));
  return { found: await Promise.all(writes), ...walk.outcome };
}

export async function searchHistory(at: ChainAt, query: QueryTo<'history'>): Promise<SearchStep> {
  const from = await placeWithin(at, query);
  const walk = new WriteEvents(at, from);
  const found: Found[] = [];
  let characters = 0;
  /** The block that has had its share of the list, and whose earlier writes are passed over. */
  let skipped: number | null = null;

  for await (const event of walk.events()) {
    const block = event.type === 'TxsExecuted' ? event.block : event.number;
    if (block === skipped) continue;
    const share = query.whole && block === from.block ? Infinity : WRITES_OF_A_BLOCK;
    for (const write of writesIn(event, query.key, from.index)) {
      if (found.filter((each) => each.block === block).length === share) {
        found.push({ ...(found.pop() as Found), skipsEarlier: true });
        skipped = block;
        break;
      }
      if (found.length === PAGE_SIZES.writes || characters >= MAX_FOUND_CHARACTERS) {
        // The next step begins with this write.
        if (typeof write.by === 'number') walk.stopAt({ block, index: write.by + 1 });
        return stepOf(at, walk, found);
      }
      found.push(write);
      characters += write.json.length;
    }
  }
  // The next step would list more of that block.
  if (skipped !== null && walk.outcome.next?.block === skipped)
    walk.stopAt({ block: skipped - 1, index: (await headerOf(at, skipped)).start });
  return stepOf(at, walk, found);
}

/** For each key that was asked for, its last write before the place, if this step comes to one. */
export async function searchBefore(at: ChainAt, query: QueryTo<'before'>): Promise<SearchStep> {
  const writes = await writesOfTx(at, query.tx);
  const positions = query.positions.split(',').slice(0, PAGE_SIZES.writes);
  const open = new Set(positions.flatMap((position) => writes[Number(position)]?.[0] ?? []));
  const from = await placeWithin(at, query);
  const walk = new WriteEvents(at, from);
  const found: Found[] = [];
  let characters = 0;
  for await (const event of walk.events()) {
    if (open.size === 0 || characters >= MAX_FOUND_CHARACTERS) break;
    const bytes = event.type === 'TxsExecuted' ? event.results : writesOnOpening(event);
    walk.spend(open.size * bytes.length * PASS_COST);
    for (const key of open) {
      const [write] = writesIn(event, key, from.index);
      if (!write) continue;
      found.push(write);
      characters += write.json.length;
      open.delete(key);
    }
  }
  return stepOf(at, walk, found);
}

export function readWrites(at: ChainAt, { tx, from = 0 }: QueryTo<'writes'>): Promise<WritePage | Missing> {
  async function read(): Promise<WritePage> {
    const writes = await writesOfTx(at, tx);
    const page = writes.slice(from, from + PAGE_SIZES.writes);
    return {
      total: writes.length,
      writes: page.map(([key, json]) => ({ key, value: JSON.parse(json) as Json })),
    };
  }
  return orMissing(read(), at.node);
}

async function writesOfTx(at: ChainAt, index: number): Promise<readonly StateWrite[]> {
  const block = await blockOf(at, index);
  if (block === null) throw new PawlError('not_yet', `transaction ${index} has not executed`);
  const writes = (await resultFinder(at)(index))?.writes ?? [];
  if (writes.length === 0 && (await readOpening(at, block))?.type === 'BlockCopied')
    throw new PawlError('not_found', COPIED);
  return writes;
}
