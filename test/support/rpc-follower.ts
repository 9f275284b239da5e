// A node that follows a fake chain over JSON-RPC, through a proxy that can change any answer.
import type { EvmBlock, EvmLog } from '@pawl/actors';
import { startNode } from 'pawl';
import { onTestEnd, scratchDirectory } from './cleanup';
import { eventually } from './eventually';
import { answerFrom, quantity } from './evm-wire';
import { FakeEvm, word } from './fake-evm';
import { startRpcProxy, type RpcProxy } from './rpc-proxy';

type Options = NonNullable<Parameters<typeof startNode>[0]>;
type RunningNode = Awaited<ReturnType<typeof startNode>>;

export const ORIGIN = `0x${'ab'.repeat(20)}`;
export const logOf = (topic: number, data = '0x'): EvmLog => ({
  origin: ORIGIN,
  topics: [word(topic)],
  data,
});
export const TWO_LOGS = [logOf(1), logOf(2)];
/** They set the same bits, so a block's bloom filter cannot show that one is missing. */
export const TWINS = [logOf(1, '0x01'), logOf(1, '0x02')];
export const NO_METHOD = { error: { code: -32601, message: 'no such method' } };
export const isTag = (at: unknown): boolean => at === 'safe' || at === 'finalized';

export function chainWith(...blocks: (readonly EvmLog[])[]): FakeEvm {
  const evm = new FakeEvm(901);
  for (const logs of blocks) evm.mine(logs);
  return evm;
}

/** It lasts for the current test. */
export async function open(config: object, data: string = scratchDirectory()): Promise<RunningNode> {
  const logger = { debug() {}, info() {}, warn() {}, error() {} };
  const node = await startNode({ data, config: config as Options['config'], http: { port: 0 }, logger });
  onTestEnd(() => node.close());
  return node;
}

export interface Follower {
  readonly node: RunningNode;
  readonly chain: ReturnType<RunningNode['chain']>;
  readonly proxy: RpcProxy;
  readonly data: string;
  /** Calls the node's `/rpc`, and gives the result, or else the error's code. */
  call(method: string, ...params: unknown[]): Promise<unknown>;
  checkBlock(block: Pick<EvmBlock, 'hash' | 'number'>): Promise<unknown>;
  /** Waits until the monitor's error in status matches. */
  troubled(pattern: RegExp): Promise<void>;
  /** Waits for the tip, and holds every log against the chain. */
  hasEveryLog(): Promise<void>;
}

/** The followed chain is called `l2`. */
export async function follow(
  evm: FakeEvm,
  answer: RpcProxy['answer'] = null,
  settings: object = {},
  chains?: object,
): Promise<Follower> {
  const proxy = await startRpcProxy((request) => answerFrom(evm, request));
  proxy.answer = answer;
  const data = scratchDirectory();
  const l2 = { rpc: proxy.url, chainId: evm.id, startBlock: 0, pollMs: 10, ...settings };
  const node = await open({ follow: { l2 }, chains }, data);
  const chain = node.chain('l2');
  async function call(method: string, ...params: unknown[]): Promise<unknown> {
    const body = JSON.stringify({ jsonrpc: '2.0', id: 1, method, params });
    const response = await fetch(`${node.url}/rpc`, { method: 'POST', body });
    const { result, error } = (await response.json()) as { result?: unknown; error?: { code: number } };
    return error?.code ?? result;
  }
  const monitor = (): unknown => node.status().actors.find(({ actor }) => actor === 'chain-monitor')?.error;
  return {
    node,
    chain,
    proxy,
    data,
    call,
    checkBlock: ({ hash, number }) => call('supervisor_checkBlock', quantity(evm.id), hash, quantity(number)),
    troubled: (pattern) => eventually(() => expect(monitor()).toMatch(pattern)),
    async hasEveryLog() {
      await eventually(async () => expect((await chain.heads()).localUnsafe?.hash).toBe(evm.tip.hash));
      const logs = evm.blocks.flatMap(({ number, logs }) =>
        logs.map((log, logIndex) => ({ block: number, logIndex, ...log })),
      );
      expect((await chain.logs()).logs).toEqual(logs);
    },
  };
}

/** Changes the results of some methods. A method that is given as null does not exist. */
export function rewriting(
  changes: Record<string, ((result: unknown) => unknown) | null>,
): RpcProxy['answer'] {
  return async ({ method }, forward) => {
    const change = changes[method];
    if (change === null) return NO_METHOD;
    const answer = await forward();
    return change && answer.result ? { result: change(answer.result) } : answer;
  };
}

/** Changes the first list that is not empty. */
export function atFirst<T>(change: (list: T[]) => T[]): (list: T[]) => T[] {
  let left = 1;
  return (list) => (list.length > 0 && left-- > 0 ? change(list) : list);
}
