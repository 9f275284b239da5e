import { hash as digest } from 'node:crypto';
import { EvmError } from '@pawl/actors';
import type { EvmHeader, EvmLog, EvmReader, EvmReceipt, EvmTag, PlacedLog } from '@pawl/actors';
import { keccak256 } from 'viem/utils';
import { INJECTED } from '../faults';
import type { Life } from '../life';
import type { World } from '../world';
import type { Quirk, WRONG_ANSWERS } from './faults';
import type { FollowedBlock, FollowedChain } from './followed';

const NO_HASH = `0x${'0'.repeat(64)}`;
const RETRY_AFTER_MS = [null, null, 200, 6000];

const refusal = (what: string): EvmError => new EvmError(`${INJECTED} ${what}`, 'refused');

/** The node of a followed chain, as one process meets it: with the chain's quirks, and with wrong answers. */
export class FollowedNode implements EvmReader {
  /** Until then, by the scheduler's clock, it has asked to be left alone. */
  private closedUntil = 0;

  constructor(
    private readonly world: World,
    private readonly chain: FollowedChain,
    private readonly life: Life,
    /**
     * The blocks that have had their one wrong header or list of logs. A node that keeps to a wrong answer, by
     * every method, cannot be told from one that is right.
     */
    private readonly wronged: Set<string>,
  ) {}

  async chainId(): Promise<number> {
    return this.chain.id;
  }

  header(at: number | EvmTag): Promise<EvmHeader | null> {
    const { chain, world } = this;
    return this.call('header', (height) => {
      const isTag = at === 'safe' || at === 'finalized';
      if (isTag && (chain.quirks.has('quirk: no tags') || world.strikes('RPC fails a tag', chain.name)))
        throw refusal('tag that cannot be read');
      const block = chain.blockAt(at, height);
      if (at === 'latest' && block && world.strikes('RPC overstates its latest block', chain.name))
        return this.headerOf({ ...block, number: block.number + 1000, hash: `0x${'5a'.repeat(32)}` });
      if (typeof at !== 'number' || at > height) return this.headerOf(block);
      if (!block) return this.nullRound(at);
      if (world.strikes('RPC calls a block a null round', `${chain.name} ${at}`)) return this.nullRound(at);
      if (!block.parent || !this.wrongs('RPC gives an uncle', `header ${block.hash}`))
        return this.headerOf(block);
      return this.headerOf(chain.mineUncle(block, { ...block.body, logs: [], claims: new Map() }));
    });
  }

  headerByHash(blockHash: string): Promise<EvmHeader | null> {
    return this.call('headerByHash', (height) => {
      if (this.has('quirk: no eth_getBlockByHash')) throw refusal('lack of a method');
      return this.headerOf(this.known(blockHash, height));
    });
  }

  receipts(blockHash: string): Promise<EvmReceipt[] | null> {
    return this.call('receipts', (height) => {
      if (this.has('quirk: no eth_getBlockReceipts')) throw refusal('lack of a method');
      const block = this.known(blockHash, height);
      if (!block) return null;
      const receipts = this.receiptsOf(block, this.has('quirk: receipts number logs from 0'));
      const last = receipts.findLast(({ logs }) => logs.length > 0);
      if (last && this.wrongs('RPC empties a receipt', `logs ${block.hash}`))
        return receipts.map((receipt) => (receipt === last ? { ...receipt, logs: [] } : receipt));
      return this.spoil(block, receipts);
    });
  }

  receipt(txHash: string): Promise<EvmReceipt | null> {
    return this.call('receipt', (height) => {
      // With eth_getLogs alone, extra bloom bits cannot be told from a lost log.
      if (!this.chain.quirks.has('quirk: extra bloom bits') && this.has('quirk: no index of transactions'))
        return null;
      const block = this.chain.blocks
        .slice(0, height + 1)
        .find((each) => each?.hash.startsWith(txHash.slice(0, -2)));
      return (block && this.receiptsOf(block).find((receipt) => receipt.txHash === txHash)) ?? null;
    });
  }

  logs(blockHash: string): Promise<PlacedLog[] | null> {
    return this.call('logs', (height) => {
      const block = this.known(blockHash, height);
      return block && this.spoil(block, this.receiptsOf(block)).flatMap(({ logs }) => logs);
    });
  }

  private async call<T>(method: string, answer: (height: number) => T): Promise<T> {
    const { world, chain } = this;
    const { now } = world.scheduler;
    if (now < this.closedUntil) world.fail('Bounded', `${chain.name} is called again before its Retry-After`);
    if (!world.strikes('RPC over its limit', `${chain.name} ${method}`))
      return chain.call(this.life, method, answer);
    await this.life.wait(1);
    const retryAfterMs = world.random.pick(RETRY_AFTER_MS);
    this.closedUntil = Math.max(this.closedUntil, now + (retryAfterMs ?? 0));
    throw new EvmError(`${INJECTED} rate limit`, 'limited', retryAfterMs);
  }

  private has(quirk: Quirk): boolean {
    if (this.chain.quirks.has(quirk)) this.world.reach(quirk);
    return this.chain.quirks.has(quirk);
  }

  private wrongs(fault: keyof typeof WRONG_ANSWERS | 'RPC without an answer', what: string): boolean {
    if (this.wronged.has(what) || !this.world.strikes(fault, `${this.chain.name} ${what.slice(0, 15)}`))
      return false;
    this.wronged.add(what);
    return true;
  }

  private known(blockHash: string, height: number): FollowedBlock | null {
    const block = this.chain.byHash.get(blockHash);
    return block && block.number <= height ? block : null;
  }

  /** Nodes say it in three ways. */
  private nullRound(height: number): EvmHeader | null {
    const way = this.world.random.pick(['error', 'null', 'the block before']);
    if (way === 'error') throw new EvmError(`${INJECTED} null round`, 'nullRound');
    return way === 'null' || height === 0 ? null : this.headerOf(this.chain.upTo(height - 1));
  }

  private headerOf(block: FollowedBlock | null): EvmHeader | null {
    if (!block) return null;
    const { number, hash, parent, body } = block;
    const logs = this.has('quirk: empty bloom filters') ? [] : body.logs;
    const extra = number % 3 === 0 && this.has('quirk: extra bloom bits') ? [STRAY_LOG] : [];
    return {
      number,
      hash,
      parent: parent?.hash ?? NO_HASH,
      timestamp: body.timestamp,
      transactions: transactionsOf(block).map(({ txHash }) => txHash),
      bloom: bloomOf([...logs, ...extra]),
    };
  }

  private receiptsOf(block: FollowedBlock, numbersFromZero = false): EvmReceipt[] {
    const blockHash = block.hash;
    return transactionsOf(block).map(({ txHash, from, to }) => {
      const logs = block.body.logs.slice(from, to);
      const first = numbersFromZero ? 0 : from;
      const placed = logs.map((log, i) => ({
        ...log,
        blockHash,
        txHash,
        logIndex: first + i,
        removed: false,
      }));
      return { blockHash, txHash, bloom: bloomOf(logs), logs: placed };
    });
  }

  private spoil(block: FollowedBlock, receipts: EvmReceipt[]): EvmReceipt[] {
    const { random } = this.world;
    const wrongs = (fault: Parameters<typeof this.wrongs>[0]): boolean =>
      this.wrongs(fault, `logs ${block.hash}`);
    const withLogs = (change: (receipt: EvmReceipt) => readonly PlacedLog[]): EvmReceipt[] =>
      receipts.map((receipt) => ({ ...receipt, logs: change(receipt) }));

    if (block.parent?.body.logs.length && wrongs("RPC gives another block's logs"))
      return this.receiptsOf(block.parent);
    if (wrongs('RPC adds a transaction')) {
      const place = { blockHash: block.hash, txHash: NO_HASH };
      const log = { ...STRAY_LOG, ...place, logIndex: block.body.logs.length, removed: false };
      return [...receipts, { ...place, bloom: bloomOf([log]), logs: [log] }];
    }
    if (receipts.length === 0) return receipts;
    const chosen = random.pick(receipts);
    if (wrongs('RPC without an answer')) return [];
    if (wrongs('RPC leaves out a transaction')) return receipts.filter((receipt) => receipt !== chosen);
    if (wrongs('RPC repeats a transaction')) return [...receipts, chosen];
    if (wrongs('RPC reorders logs')) return withLogs(({ logs }) => logs.toReversed()).reverse();
    if (wrongs('RPC marks logs removed'))
      return withLogs(({ logs }) => logs.map((log) => ({ ...log, removed: true })));
    // The first of two, so that the numbers skip one. Without that, a log that adds no bit to the filter leaves no trace.
    const leavesGap = chosen.logs.length > 1 && !this.chain.quirks.has('quirk: receipts number logs from 0');
    if (leavesGap && wrongs('RPC leaves out a log'))
      return withLogs((receipt) => receipt.logs.slice(receipt === chosen ? 1 : 0));
    return receipts;
  }
}

const STRAY_LOG: EvmLog = { origin: `0x${'5a'.repeat(20)}`, topics: [], data: '0x' };

/** The block's hash decides how many logs each has, from none to two. A transaction's hash begins like its block's. */
function transactionsOf({ hash, body }: FollowedBlock): { txHash: string; from: number; to: number }[] {
  const draws = digest('sha256', hash, 'buffer');
  const transactions = [];
  for (let i = 0, from = 0; from < body.logs.length || draws.readUInt8(i) < 64; i++) {
    const to = Math.min(from + (draws.readUInt8(i) % 3), body.logs.length);
    transactions.push({ txHash: hash.slice(0, -2) + i.toString(16).padStart(2, '0'), from, to });
    from = to;
  }
  return transactions;
}

function bloomOf(logs: readonly EvmLog[]): string {
  const bytes = Buffer.alloc(256);
  for (const item of logs.flatMap(({ origin, topics }) => [origin, ...topics])) {
    const hash = Buffer.from(keccak256(item as `0x${string}`, 'bytes'));
    for (const bit of [0, 2, 4].map((at) => hash.readUInt16BE(at) % 2048)) {
      const at = 255 - (bit >> 3);
      bytes.writeUInt8(bytes.readUInt8(at) | (1 << (bit % 8)), at);
    }
  }
  return `0x${bytes.toString('hex')}`;
}
