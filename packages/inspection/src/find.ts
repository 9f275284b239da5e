// What a text in the search box names.
import {
  batchMaker,
  lastSealed,
  progressOf,
  readStatePage,
  readStateValue,
  signedBatches,
} from '@pawl/actors';
import { blockProducer, DELETED, signedBlocks } from '@pawl/actors';
import { isHash, parseCount, type Findings, type HashCursor, type Hit, type QueryTo } from '@pawl/protocol';
import { chainsFrom, locateId } from './chain/journey';
import type { NodeAt } from './reading';

/** One step of the search for a hash reads this many headers. */
export const STEP = { headers: 20_000 };

const KINDS: Readonly<Record<string, Hit['kind']>> = {
  tx: 'transaction',
  transaction: 'transaction',
  block: 'block',
  batch: 'batch',
  event: 'event',
  offset: 'event',
};
/** A number as the page writes it, perhaps after the word for what it counts. */
const NUMBER = /^(?:([a-z]+)\s*)?#?(\d+|\d{1,3}(?:[, ]\d{3})+)$/;

export async function find(
  at: NodeAt,
  addresses: readonly string[],
  query: QueryTo<'find'>,
): Promise<Findings> {
  const { node } = at;
  const chains = chainsFrom(node, query.chain);
  const text = query.text.trim();
  const hash = text.toLowerCase().replace(/^0x/, '');
  if (query.list !== undefined) return findHeader(at, chains, hash, { list: query.list, below: query.below });

  const txs = isHash(hash) ? await findTxs(at, chains, hash) : [];
  const hits: Hit[] = [
    ...txs,
    ...findNumber(at, chains, text.toLowerCase()),
    ...(node.chainNames.includes(text) ? [{ kind: 'chain', text } as const] : []),
    ...(addresses.includes(text) ? [{ kind: 'actor', text } as const] : []),
    ...(await findKeys(at, chains, [...new Set([query.text, text])].filter(Boolean))),
  ];
  if (!isHash(hash) || txs.length > 0) return { hits, next: null };
  const headers = await findHeader(at, chains, hash, { list: 0 });
  return { hits: [...headers.hits, ...hits], next: headers.next };
}

async function findTxs({ node }: NodeAt, chains: readonly string[], id: string): Promise<Hit[]> {
  const held = chains.filter((chain) => node.mempoolOf(chain, { id })?.held.length);
  const sequenced = await locateId(node, chains[0], id);
  return [
    ...sequenced.map(({ chain, index }): Hit => ({ kind: 'transaction', chain, number: index })),
    ...held.map((chain): Hit => ({ kind: 'held', chain, text: id })),
  ];
}

/** On the first chain, or on all the others if that has nothing with the number. */
function findNumber({ view, states }: NodeAt, chains: readonly string[], text: string): Hit[] {
  const [, word, digits = ''] = NUMBER.exec(text) ?? [];
  const number = parseCount(digits.replace(/[, ]/g, ''));
  if (number === undefined) return [];
  const isWanted = (kind: Hit['kind']): boolean => word === undefined || kind === KINDS[word];
  const [inView = [], ...elsewhere] = chains.map((chain) => {
    const { latest, pending } = states.of(blockProducer, chain);
    const ends = {
      transaction: progressOf(states, chain).sequenced,
      block: ((pending ?? latest)?.number ?? -1) + 1,
      batch: (states.of(batchMaker, chain).latest?.number ?? -1) + 1,
    };
    const kinds = (['transaction', 'block', 'batch'] as const).filter(
      (kind) => isWanted(kind) && number < ends[kind],
    );
    return kinds.map((kind): Hit => ({ kind, chain, number }));
  });
  const events: Hit[] =
    isWanted('event') && number >= 1 && number <= view.offset ? [{ kind: 'event', number }] : [];
  return [...(inView.length > 0 ? inView : elsewhere.flat()), ...events];
}

/** A key on any chain, or else the beginning of some. */
async function findKeys(
  { view }: NodeAt,
  chains: readonly string[],
  texts: readonly string[],
): Promise<Hit[]> {
  const [keys, prefixes]: [Hit[], Hit[]] = [[], []];
  for (const chain of chains) {
    for (const text of texts) {
      const range = { prefix: text, after: null, limit: 1, reverse: false };
      if ((await readStateValue(view, chain, text)) !== DELETED) keys.push({ kind: 'key', chain, text });
      else if ((await readStatePage(view, chain, range)).entries.length > 0)
        prefixes.push({ kind: 'prefix', chain, text });
    }
  }
  return keys.length > 0 ? keys : prefixes;
}

/** Goes through each chain's blocks and then its batches, newest first. */
async function findHeader(
  { view, states }: NodeAt,
  chains: readonly string[],
  hash: string,
  cursor: HashCursor,
): Promise<Findings> {
  const lists = chains.flatMap((chain) => [
    { kind: 'block' as const, chain, headers: signedBlocks, end: lastSealed(states, chain) + 1 },
    {
      kind: 'batch' as const,
      chain,
      headers: signedBatches,
      end: (states.of(batchMaker, chain).latest?.number ?? -1) + 1,
    },
  ]);
  let left = STEP.headers;
  for (const [list, { kind, chain, headers, end }] of [...lists.entries()].slice(cursor.list)) {
    const to = Math.min(end, (list === cursor.list ? cursor.below : undefined) ?? end);
    const from = Math.max(0, to - left);
    const number = from < to ? await headers.findHash(view, chain, hash, from, to) : null;
    if (number !== null) return { hits: [{ kind, chain, number }], next: null };
    if (from > 0) return { hits: [], next: { list, below: from } };
    left -= to;
  }
  return { hits: [], next: null };
}
