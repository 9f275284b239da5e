// What a trader's wallet does on Ethereum, with viem.
import { join } from 'node:path';
import { compileSolidity, readSources, type CompiledContract } from '@pawl/contract';
import type { Chain, ContractProof } from 'pawl/client';
import { createWalletClient, http, parseAbi, publicActions } from 'viem';
import type {
  Abi,
  Account,
  Address,
  Hex,
  PublicActions,
  TransactionReceipt,
  Transport,
  WalletClient,
} from 'viem';
import { privateKeyToAccount } from 'viem/accounts';
import type { Withdrawal } from '../bridge';

const SETTLEMENT_ABI = parseAbi([
  'function size() view returns (uint64)',
  'function rootAt(uint64 size) view returns (bytes32)',
]);

export type Ethereum = WalletClient<Transport, undefined, Account> & PublicActions;

export interface Bridge {
  readonly address: Address;
  readonly abi: Abi;
  readonly settlement: Address;
}

/** The arguments of the bridge's `withdraw`. */
export type Claim = readonly [id: number, to: string, amount: number, proof: ContractProof['proof']];

export function connectEthereum(rpc: string, key: Hex): Ethereum {
  const account = privateKeyToAccount(key);
  return createWalletClient({ account, transport: http(rpc), pollingInterval: 100 }).extend(
    publicActions,
  ) as Ethereum;
}

/** `root` is that of the repository, after `npm run build`. */
export function compileBridge(root: string): CompiledContract {
  const { Bridge, IPawlSettlement } = compileSolidity({
    ...readSources(join(root, 'dist/contracts'), 'pawl/contracts/'),
    ...readSources(join(root, 'apps/exchange/contracts')),
  });
  if (!Bridge || !IPawlSettlement) throw new Error('Bridge.sol did not compile to a contract named Bridge');
  // With the interface's errors, a revert inside `verifyState` has a name too.
  return { ...Bridge, abi: [...Bridge.abi, ...IPawlSettlement.abi] };
}

export async function deployBridge(
  ethereum: Ethereum,
  { abi, bytecode }: CompiledContract,
  settlement: Address,
): Promise<Bridge> {
  const hash = await ethereum.deployContract({ abi, bytecode, args: [settlement], chain: null });
  return { address: (await mined(ethereum, hash)).contractAddress as Address, abi: abi as Abi, settlement };
}

export async function deposit(
  ethereum: Ethereum,
  { address, abi }: Bridge,
  owner: string,
  value: bigint,
): Promise<TransactionReceipt> {
  const call = { address, abi, functionName: 'deposit', args: [`0x${owner}`], value, chain: null };
  return mined(ethereum, await ethereum.writeContract(call));
}

/** Proves a withdrawal that was made in this block, and waits until the settlement contract covers the proof. */
export async function claimOf(
  ethereum: Ethereum,
  { settlement }: Bridge,
  market: Chain,
  { id, block }: { id: number; block: number },
): Promise<Claim> {
  const contract = { address: settlement, abi: SETTLEMENT_ABI };
  const stateProof = await market.proveState(`withdrawal/${id}`, { minBlock: block });
  const { proof } = await market.proofForContract(stateProof, {
    size: () => ethereum.readContract({ ...contract, functionName: 'size' }),
    rootAt: (size) => ethereum.readContract({ ...contract, functionName: 'rootAt', args: [size] }),
  });
  const { to, amount } = stateProof.value as unknown as Withdrawal;
  return [id, to, amount, proof];
}

export async function withdraw(
  ethereum: Ethereum,
  { address, abi }: Bridge,
  claim: Claim,
): Promise<TransactionReceipt> {
  const call = { address, abi, functionName: 'withdraw', args: claim, chain: null };
  return mined(ethereum, await ethereum.writeContract(call));
}

async function mined(ethereum: Ethereum, hash: Hex): Promise<TransactionReceipt> {
  const receipt = await ethereum.waitForTransactionReceipt({ hash });
  if (receipt.status !== 'success') throw new Error(`${hash} reverted`);
  return receipt;
}
