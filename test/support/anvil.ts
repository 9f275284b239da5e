import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { onTestEnd } from './cleanup';

/** Two of the accounts that anvil funds. Their keys are public. */
export const ANVIL_ACCOUNTS = [
  {
    address: '0xf39fd6e51aad88f6f4ce6ab8827279cfffb92266',
    key: '0xac0974bec39a17e36ba4a6b4d238ff944bacb478cbed5efcae784d7bf4f2ff80',
  },
  {
    address: '0x70997970c51812dc3a010c7d01b50e0d17dc79c8',
    key: '0x59c6995e998f97a5a0044966f0945389dc9e86dae88c7a8412f4603b6b78690d',
  },
] as const;

/** A contract that logs its calldata: the first word is the topic, and the rest is the data. */
export const EMITTER_CODE = '0x366000600037600035602036036020a100';

/** A real EVM node that mines only when told to. `safe` is two blocks behind `latest`, and `finalized` four. */
export interface Anvil {
  readonly url: string;
  readonly chainId: number;
  rpc<T = unknown>(method: string, ...params: unknown[]): Promise<T>;
  height(): Promise<number>;
  mine(blocks?: number): Promise<void>;
  /** Puts a transaction from the second account in the pool, and gives its hash. */
  send(to: string, data: string): Promise<string>;
  /** Replaces the last `depth` blocks with as many empty ones. Their transactions are gone. */
  reorg(depth: number): Promise<void>;
  /** Takes the last `depth` blocks away. */
  rollback(depth: number): Promise<void>;
  stop(): Promise<void>;
}

/** It lasts for the current test. */
export async function startAnvil({ chainId = 901, port = 0 } = {}): Promise<Anvil> {
  const flags = `--host 127.0.0.1 --port ${port} --chain-id ${chainId} --no-mining --slots-in-an-epoch 2 --timestamp 1700000000 --accounts 2`;
  const child = spawn(anvilBinary(), flags.split(' '), { stdio: ['ignore', 'pipe', 'inherit'] });
  const closed = once(child, 'close');
  const stop = async (): Promise<void> => {
    child.kill('SIGKILL');
    await closed;
  };
  onTestEnd(stop);

  const url = await new Promise<string>((resolve, reject) => {
    let output = '';
    child.stdout.on('data', function awaitAddress(chunk: Buffer): void {
      const address = /Listening on (\S+)\s/.exec((output += chunk.toString()))?.[1];
      if (!address) return;
      child.stdout.off('data', awaitAddress).resume();
      resolve(`http://${address}`);
    });
    closed.then(() => reject(new Error(`anvil ended before it listened:\n${output}`)), reject);
  });

  async function rpc<T>(method: string, ...params: unknown[]): Promise<T> {
    const body = JSON.stringify({ jsonrpc: '2.0', id: 1, method, params });
    const response = await fetch(url, {
      method: 'POST',
      headers: { 'content-type': 'application/json' },
      body,
    });
    const { result, error } = (await response.json()) as { result: T; error?: { message: string } };
    if (error) throw new Error(`${method}: ${error.message}`, { cause: error });
    return result;
  }

  return {
    url,
    chainId,
    rpc,
    height: async () => Number(await rpc('eth_blockNumber')),
    async mine(blocks = 1) {
      for (let i = 0; i < blocks; i++) await rpc('evm_mine');
    },
    send: (to, data) =>
      rpc('eth_sendTransaction', { from: ANVIL_ACCOUNTS[1].address, to, data, gas: '0x40000' }),
    reorg: (depth) => rpc('anvil_reorg', depth, []),
    rollback: (depth) => rpc('anvil_rollback', depth),
    stop,
  };
}

/** The binary itself, since the npm wrapper hides its failures. */
function anvilBinary(): string {
  const arch = process.arch === 'x64' ? 'amd64' : process.arch;
  const name = process.platform === 'win32' ? 'anvil.exe' : 'anvil';
  const { resolve } = createRequire(join(process.cwd(), 'package.json'));
  return resolve(`@foundry-rs/anvil-${process.platform}-${arch}/bin/${name}`);
}
