import { setTimeout as sleep } from 'node:timers/promises';
import {
  CROSS_L2_INBOX,
  EXECUTING_MESSAGE_TOPIC,
  trackedIn,
  type EvmHeader,
  type EvmLog,
  type EvmReader,
  type EvmReceipt,
  type EvmTag,
  type PlacedLog,
} from '@pawl/actors';
import { openDirectory } from '@pawl/journal';
import { createLogger, Node, parseConfig } from '@pawl/node';
import { signerFromSeed } from '@pawl/protocol';
import { systemClock } from '@pawl/runtime';
import { makeDirectory, removeDirectory } from '../processes';
import { median, millis, perSecond, printTable, progress, times } from '../report';
import type { Scenario } from '../scenario';

const UPDATES_PER_ROUND = 200;
const REORGS_PER_ROUND = 20;
const REORG_DEPTH = 4;
const TAG_DEPTHS = { latest: 0, safe: 32, finalized: 64 };

const word = (value: number): string => value.toString(16).padStart(64, '0');
const numberIn = (blockHash: string): number => Number.parseInt(blockHash.slice(34), 16);
const SOURCE: EvmLog = { origin: `0x${'0'.repeat(40)}`, topics: [], data: '0x' };
/** The Keccak-256 of no bytes. */
const SOURCE_HASH = '0xc5d2460186f7233c927e7db2dcc703c0e500b653ca82273b7bfad8045d85a470';

/** A chain whose every block executes a log of its peer's previous block. A poll waits until there is news. */
class MadeUpChain implements EvmReader {
  height = 0;
  /** For each block that was ever replaced, how often. */
  private readonly forks = new Map<number, number>();
  private news: Promise<void> = Promise.resolve();
  private announce = (): void => undefined;

  constructor(
    readonly id: number,
    private readonly peer: number,
  ) {}

  mine(count: number): void {
    this.height += count;
    this.announce();
  }

  reorganise(): void {
    for (let number = this.height - REORG_DEPTH + 1; number <= this.height; number++)
      this.forks.set(number, (this.forks.get(number) ?? 0) + 1);
    this.announce();
  }

  /** Makes the next poll wait. */
  rest(): void {
    this.news = new Promise((resolve) => (this.announce = resolve));
  }

  hashAt(number: number): string {
    return `0x${word(this.forks.get(number) ?? 0).slice(32)}${word(Math.max(0, number)).slice(32)}`;
  }

  async chainId(): Promise<number> {
    return this.id;
  }

  async header(at: number | EvmTag): Promise<EvmHeader> {
    if (typeof at !== 'number') await this.news;
    const number = typeof at === 'number' ? at : Math.max(0, this.height - TAG_DEPTHS[at]);
    const hash = this.hashAt(number);
    // A block has one transaction, which shares its hash.
    return {
      number,
      hash,
      parent: this.hashAt(number - 1),
      timestamp: number,
      transactions: [hash],
      bloom: null,
    };
  }

  headerByHash(blockHash: string): Promise<EvmHeader> {
    return this.header(numberIn(blockHash));
  }

  async receipts(blockHash: string): Promise<EvmReceipt[]> {
    return [await this.receipt(blockHash)];
  }

  async receipt(txHash: string): Promise<EvmReceipt> {
    return { blockHash: txHash, txHash, bloom: null, logs: await this.logs(txHash) };
  }

  async logs(blockHash: string): Promise<PlacedLog[]> {
    const previous = Math.max(0, numberIn(blockHash) - 1);
    const data = `0x${[0, previous, 0, previous, this.peer].map(word).join('')}`;
    const logs = [SOURCE, { origin: CROSS_L2_INBOX, topics: [EXECUTING_MESSAGE_TOPIC, SOURCE_HASH], data }];
    return logs.map((log, logIndex) => ({ ...log, blockHash, txHash: blockHash, logIndex, removed: false }));
  }
}

interface Followed {
  /** The milliseconds from a change of the chains until all their cross heads are durable. */
  time(change: (chains: readonly MadeUpChain[]) => void): Promise<number>;
  close(): Promise<void>;
}

async function followTwoChains(): Promise<Followed> {
  const chains = [new MadeUpChain(1, 2), new MadeUpChain(2, 1)];
  const follow = chains.map(({ id }): [string, object] => [
    String(id),
    { rpc: `http://127.0.0.1/${id}`, chainId: id, startBlock: 0, pollMs: 1 },
  ]);
  const directory = makeDirectory();
  const node = await Node.open({
    config: parseConfig({ follow: Object.fromEntries(follow) }),
    storage: await openDirectory(directory, 'write'),
    clock: systemClock,
    logger: createLogger('error'),
  });
  await node.startActors({
    signer: signerFromSeed(new Uint8Array(32)),
    readEvm: (url) => chains.find(({ id }) => url.endsWith(`/${id}`)) as MadeUpChain,
  });

  async function caughtUp(chain: MadeUpChain): Promise<void> {
    const name = String(chain.id);
    const reached = await node.chain(name).until(
      () => {
        const cross = trackedIn(node.log.durable, name)?.cross;
        return (
          cross?.unsafe.hash === chain.hashAt(chain.height) &&
          cross.finalized.number === Math.max(0, chain.height - TAG_DEPTHS.finalized)
        );
      },
      { timeoutMs: 600_000 },
    );
    if (!reached) throw new Error(`The heads stopped at ${JSON.stringify(await node.chain(name).heads())}`);
  }

  return {
    async time(change) {
      const began = performance.now();
      change(chains);
      for (const chain of chains) await caughtUp(chain);
      const elapsed = performance.now() - began;
      for (const chain of chains) chain.rest();
      // Lets both monitors begin their next poll, so that the interval between polls is not timed.
      while (
        node.status().actors.some(({ actor, state }) => actor === 'chain-monitor' && state !== 'polling')
      )
        await sleep(1);
      return elapsed;
    },
    async close() {
      await node.close();
      removeDirectory(directory);
    },
  };
}

export const heads: Scenario = {
  name: 'heads',
  description:
    'a head update after a short and a long history, on two followed chains that execute each other in every block',
  async run({ rounds, scale }) {
    const sizes = [];
    for (const blocks of [1000, 100_000].map((count) => Math.max(100, Math.ceil(count * scale)))) {
      const followed = await followTwoChains();
      const catchUp =
        (2000 * blocks) / (await followed.time((chains) => chains.forEach((chain) => chain.mine(blocks))));
      progress(`heads: ${blocks} blocks of each chain at ${perSecond(catchUp)}`);
      sizes.push({ blocks, followed, catchUp, updates: [] as number[], reorgs: [] as number[] });
    }
    // The two nodes take turns, so that the machine's moods fall on both alike.
    for (let i = 0; i < rounds * UPDATES_PER_ROUND; i++)
      for (const { followed, updates } of sizes)
        updates.push(await followed.time((chains) => chains.forEach((chain) => chain.mine(1))));
    for (let i = 0; i < rounds * REORGS_PER_ROUND; i++)
      for (const { followed, reorgs } of sizes)
        reorgs.push(await followed.time((chains) => chains.forEach((chain) => chain.reorganise())));
    for (const { followed } of sizes) await followed.close();

    const baseline = median(sizes[0]?.updates ?? []);
    printTable(
      [
        'Blocks a chain',
        'Catch-up',
        'A new block on both',
        'Against the first',
        `A reorg of ${REORG_DEPTH} on both`,
      ],
      sizes.map(({ blocks, catchUp, updates, reorgs }) => [
        String(blocks),
        perSecond(catchUp),
        millis(median(updates)),
        times(median(updates) / baseline),
        millis(median(reorgs)),
      ]),
    );
  },
};
