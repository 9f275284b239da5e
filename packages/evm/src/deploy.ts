import { setTimeout as sleep } from 'node:timers/promises';
import { EvmError, goingPrice, type SettlementChain, type SettlementReceipt } from '@pawl/actors';
import type { Hex } from 'viem';
import { encodeAbiParameters, formatEther, getAddress, getContractAddress } from 'viem/utils';

const POLL_MS = 500;

export interface Deployment {
  /** The account that pays. */
  readonly chain: SettlementChain;
  /** The compiled settlement contract. */
  readonly bytecode: string;
  readonly owner: string;
  readonly poster: string;
  readonly timeoutMs: number;
  /** Called before the wait, so that whoever gives up on it still knows where the contract will be. */
  onSent(sent: Deployed): void;
}

export interface Deployed {
  readonly chainId: number;
  readonly contract: string;
  readonly txHash: string;
}

/** Creates the settlement contract, and resolves once it is mined and answers. */
export async function deploy(deployment: Deployment): Promise<Deployed> {
  const { chain, timeoutMs } = deployment;
  const { raw, ...sent } = await signCreation(deployment);
  await chain.send(raw);
  deployment.onSent(sent);
  const deadline = performance.now() + timeoutMs;
  let cause = 'it is not mined';
  do {
    try {
      const receipt = await chain.receipt(sent.txHash);
      if (receipt) return await requireCreated(sent, receipt, chain);
    } catch (error) {
      // The fee may be spent already, so an RPC that fails for a moment must not make anyone deploy twice.
      if (!(error instanceof EvmError)) throw error;
      cause = error.message;
    }
    await sleep(POLL_MS);
  } while (performance.now() < deadline);
  throw new Error(
    `Gave up on the transaction ${sent.txHash} after ${timeoutMs / 1000} s: ${cause}. ` +
      `If it is mined later, the contract is at ${sent.contract}`,
  );
}

async function signCreation({
  chain,
  bytecode,
  owner,
  poster,
}: Deployment): Promise<Deployed & { raw: string }> {
  const chainId = await chain.chainId();
  const [latest, balance] = await Promise.all([chain.block('latest'), chain.balance()]);
  if (!latest) throw new Error('the RPC has no latest block');
  // Some nodes refuse to estimate for an empty account, in words of their own.
  if (balance === 0n) throw new Error(`${chain.address} has no funds on chain ${chainId}`);

  const accounts = encodeAbiParameters(
    [{ type: 'address' }, { type: 'address' }],
    [owner as Hex, poster as Hex],
  );
  const creation = { to: null, data: bytecode + accounts.slice(2) };
  const [nonce, estimate, { price, tip }] = await Promise.all([
    chain.nonce(latest.height),
    chain.estimateGas(creation),
    goingPrice(chain, latest.baseFee, 0),
  ]);
  // Both leave the room that a post does.
  const gas = (estimate * 5n) / 4n;
  const maxFee = price + (latest.baseFee ?? 0n);
  if (balance < gas * maxFee) {
    throw new Error(
      `${chain.address} has ${formatEther(balance)} ether on chain ${chainId}, ` +
        `and the contract needs up to ${formatEther(gas * maxFee)}`,
    );
  }
  const fees = { gas, maxFee, tip: latest.baseFee === null ? null : tip };
  const { raw, hash } = await chain.sign({ chainId, nonce, ...creation, ...fees });
  const contract = getContractAddress({ from: getAddress(chain.address), nonce: BigInt(nonce) });
  return { chainId, contract, txHash: hash, raw };
}

async function requireCreated(
  sent: Deployed,
  { height }: SettlementReceipt,
  chain: SettlementChain,
): Promise<Deployed> {
  if (await chain.contractAt(sent.contract, height)) return sent;
  throw new Error(`The transaction ${sent.txHash} was mined in block ${height}, and created no contract`);
}
