import { readFileSync } from 'node:fs';
import { decodeErrorResult, decodeFunctionResult, encodeDeployData, encodeFunctionData } from 'viem';
import type { Abi, Hex } from 'viem';
import { ANVIL_ACCOUNTS, type Anvil } from './anvil';

export const [{ address: POSTER }, { address: OWNER }] = ANVIL_ACCOUNTS;

const { abi, bytecode } = JSON.parse(readFileSync('dist/contracts/PawlSettlement.json', 'utf8')) as {
  abi: Abi;
  bytecode: Hex;
};

export interface Mined {
  readonly status: string;
  readonly gasUsed: string;
  readonly contractAddress: string;
  readonly logs: readonly { readonly topics: readonly string[]; readonly data: string }[];
}

export interface SettlementContract {
  readonly address: string;
  /** Runs a function and keeps nothing. Gives its result, or the name of the error with which it reverts. */
  call(name: string, args?: readonly unknown[], from?: string): Promise<unknown>;
  /** Mines a block with this call in it. */
  send(name: string, args: readonly unknown[], from?: string): Promise<Mined>;
}

/** The owner pays, so the poster's nonce stays as it is. */
export async function deployContract(anvil: Anvil): Promise<SettlementContract> {
  const data = encodeDeployData({ abi, bytecode, args: [OWNER, POSTER] });
  return contractAt(anvil, (await mine(anvil, { from: OWNER, data })).contractAddress);
}

export function contractAt(anvil: Anvil, address: string): SettlementContract {
  const txOf = (functionName: string, args: readonly unknown[], from: string): object => ({
    from,
    to: address,
    data: encodeFunctionData({ abi, functionName, args }),
  });
  return {
    address,
    send: (name, args, from = POSTER) => mine(anvil, txOf(name, args, from)),
    async call(functionName, args = [], from = POSTER) {
      try {
        const data = await anvil.rpc<Hex>('eth_call', txOf(functionName, args, from), 'latest');
        return decodeFunctionResult({ abi, functionName, data }) ?? 'ok';
      } catch (error) {
        const { data } = (error as Error).cause as { data?: Hex };
        if (!data) throw error;
        return decodeErrorResult({ abi, data }).errorName;
      }
    },
  };
}

async function mine(anvil: Anvil, tx: object): Promise<Mined> {
  const hash = await anvil.rpc('eth_sendTransaction', { gas: '0x400000', ...tx });
  await anvil.mine();
  return anvil.rpc('eth_getTransactionReceipt', hash);
}
