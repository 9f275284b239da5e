import type { Pawl } from '../pawl';

/** Each transaction writes a key of its own and one that they all share. One in 1,000 reverts, and one sets a timer. */
export const APP = `export default { name: 'accounts', version: '1',
  check: () => ({ priority: 0 }),
  execute({ id, index }, ctx) {
    if (index % 1000 === 999) throw new Error('One in a thousand');
    if (index % 1000 === 0) ctx.schedule(id, ctx.block.timestamp + 86_400_000);
    ctx.set('account/' + id, { balance: index, nonce: 0 });
    ctx.set('last', index);
  },
  onTimer() {},
  onLog() {},
  queries: { first: (_, ctx) => ctx.list('account/', { limit: 10 }) },
};`;

export interface Visit {
  readonly name: string;
  readonly route: string;
  /** What is on the page once the view is open. */
  readonly opens: string;
  /** For a view that goes on checking or searching after that: what is on the page at the end. */
  readonly ends?: string;
}

/** Every view, each at another place in the chain on each call. */
export async function visitsOf(pawl: Pawl): Promise<Visit[]> {
  const chain = pawl.client();
  const [{ size }, { watermarks }] = await Promise.all([chain.info(), chain.node.status()]);
  const anyBelow = (end: number): number => Math.floor(Math.random() * end);
  // Its index ends in 1, so it has neither reverted nor set a timer.
  const index = 10 * anyBelow(size / 10 - 1) + 11;
  const { id = '' } = (await chain.txs({ from: index, limit: 1 })).txs[0] ?? {};
  const { block, batch } = await chain.tx(id);
  const { hash } = await chain.block(block ?? 0);
  const offset = 1 + anyBelow(watermarks.low);
  const blockChecked = 'the bodies on this page, the receipts and the state diff';
  return [
    { name: 'System', route: 'system', opens: 'block-producer.*Latest events.*Offset' },
    { name: 'An actor', route: 'actors/main/block-producer', opens: 'sealing.*Durable state' },
    {
      name: 'Journal, at an offset',
      route: `journal?at=${offset}`,
      opens: `Offsets.*after offset ${offset.toLocaleString('en-US')}`,
    },
    { name: 'The chain', route: 'chains/main', opens: 'cross-finalized.*Batches' },
    {
      name: 'A block',
      route: `chains/main?block=${block}`,
      opens: 'Checked: the header(,| and) the bodies on this page',
      ends: blockChecked,
    },
    {
      name: "A block's reverts",
      route: `chains/main?block=${block}&reverted=true`,
      opens: 'One in a thousand|None has reverted',
      ends: 'the receipts and the state diff',
    },
    {
      name: 'A batch',
      route: `chains/main?batch=${batch}`,
      opens: 'the checkpoint and the bodies on this page',
    },
    {
      name: 'A transaction',
      route: `chains/main?tx=${index}`,
      opens: `at this index and the receipt.*account/${id}`,
      ends: 'absent.*set by transaction',
    },
    { name: 'State, its folders', route: 'state/main', opens: 'a folder of keys' },
    { name: 'State, by prefix', route: `state/main?prefix=account/${id.slice(0, 2)}`, opens: 'balance' },
    { name: 'A busy key', route: 'state/main?key=last', opens: 'Checked: the value.*and earlier ones' },
    {
      name: 'A key written once',
      route: `state/main?key=account/${id}`,
      opens: 'balance.*Checked: the value',
      ends: 'ByValue.*transaction(?!.*Searching)',
    },
    { name: 'A query', route: 'queries/main?name=first', opens: 'balance' },
    { name: 'Search, for an id', route: `search/main?q=${id}`, opens: `sequenced.*${id}` },
    { name: "Search, for a block's hash", route: `search/main?q=${hash}`, opens: 'receiptsRoot' },
    { name: 'Mempool', route: 'mempool/main', opens: 'None is held' },
    { name: 'Timers', route: 'timers/main', opens: 'Set at index' },
    { name: 'Inbox', route: 'inbox/main', opens: 'No log waits' },
    { name: 'Roots', route: 'roots/main', opens: 'Checked: .*After block' },
    { name: 'Witnesses', route: 'witnesses/main', opens: 'has no witnesses' },
    { name: 'Archive', route: 'archive/main', opens: 'Events take|no archive file' },
    { name: 'Node', route: 'node', opens: 'runs alone' },
  ];
}
