import * as Schema from '@effect/schema/Schema';
import { EvmError, refusalOf, Throttle, type SettlementChain } from '@pawl/actors';
import { keccak256, toHex, type Hex } from 'viem';
import { privateKeyToAccount } from 'viem/accounts';
import { postedIn, readContract } from './contract';
import { unlessUnresolved } from './failures';
import { rpcCaller } from './rpc';

const Hash = Schema.Lowercase.pipe(Schema.pattern(/^0x[0-9a-f]{64}$/));
const quantity = (digits: number): Schema.Schema<string> =>
  Schema.String.pipe(Schema.pattern(new RegExp(`^0x0*[0-9a-f]{1,${digits}}$`, 'i')));
const Count = Schema.transform(quantity(13), Schema.Number, {
  decode: Number,
  encode: (count) => toHex(count),
});
const Wei = Schema.transform(quantity(64), Schema.BigIntFromSelf, {
  decode: BigInt,
  encode: (wei) => toHex(wei),
});

const Block = Schema.NullOr(
  Schema.Struct({
    number: Count,
    hash: Hash,
    baseFeePerGas: Schema.optional(Schema.NullOr(Wei)),
    transactions: Schema.Array(Hash),
  }),
);
const Log = Schema.Struct({
  address: Schema.Lowercase,
  topics: Schema.Array(Schema.Lowercase),
  data: Schema.Lowercase,
});
/** Some nodes give a receipt with no block for a transaction in their pool. */
const Receipt = Schema.NullOr(
  Schema.Struct({
    blockNumber: Schema.NullOr(Count),
    blockHash: Schema.NullOr(Hash),
    logs: Schema.optional(Schema.NullOr(Schema.Array(Log))),
  }),
);

/** Nodes share no error codes for these, nor quite the same words. */
const NOTHING_TO_SEND = /already ?(known|imported|exists)|known transaction|nonce.*too low|old ?nonce/i;

/** A real EVM node. Throws if the key is not one. */
export function evmChain(url: string, key: Hex, signal: AbortSignal): SettlementChain {
  const account = privateKeyToAccount(key);
  const address = account.address.toLowerCase() as Hex;
  const callNow = rpcCaller(url);
  const throttle = new Throttle({
    monotonic: () => performance.now(),
    setTimeout: (callback, ms) => setTimeout(callback, ms),
    clearTimeout: (timer) => clearTimeout(timer as NodeJS.Timeout),
  });
  const call = <T, Wire>(method: string, params: unknown[], answer: Schema.Schema<T, Wire>): Promise<T> =>
    throttle.run(() => callNow(method, params, answer, signal), signal);

  return {
    address,
    chainId: () => call('eth_chainId', [], Count),
    async block(which) {
      const byHeight = typeof which === 'number';
      const asked = call('eth_getBlockByNumber', [byHeight ? toHex(which) : which, false], Block);
      const block = await asked.catch(
        which === 'safe' || which === 'finalized' ? unlessUnresolved : unlessNullRound,
      );
      // For an empty height, some nodes give the block before it.
      if (!block || (byHeight && block.number < which)) return null;
      if (byHeight && block.number > which)
        throw new Error(`the RPC gave block ${block.number} for block ${which}`);
      const { number, hash, baseFeePerGas = null, transactions } = block;
      return { height: number, hash, baseFee: baseFeePerGas, txHashes: transactions };
    },
    nonce: (height) => call('eth_getTransactionCount', [address, toHex(height)], Count),
    balance: () => call('eth_getBalance', [address, 'latest'], Wei),
    gasPrice: () => call('eth_gasPrice', [], Wei),
    async suggestedTip() {
      const tip = await call('eth_maxPriorityFeePerGas', [], Wei).catch(refusalOf);
      return tip instanceof EvmError ? null : tip;
    },
    estimateGas: ({ to, data }) =>
      call('eth_estimateGas', [{ from: address, to: to ?? undefined, data }], Wei),
    async receipt(txHash) {
      const {
        blockNumber = null,
        blockHash = null,
        logs = null,
      } = (await call('eth_getTransactionReceipt', [txHash], Receipt)) ?? {};
      if (blockNumber === null || blockHash === null) return null;
      return { height: blockNumber, blockHash, posted: postedIn(logs ?? []) };
    },
    contractAt: (to, height) =>
      readContract((data) => call('eth_call', [{ to, data }, toHex(height)], Schema.Lowercase)),
    async sign({ chainId, nonce, to, data, gas, maxFee, tip }) {
      const fields = { chainId, nonce, gas, to: to as Hex | null, data: data as Hex };
      const raw = await account.signTransaction(
        tip === null
          ? { ...fields, type: 'legacy', gasPrice: maxFee }
          : { ...fields, type: 'eip1559', maxFeePerGas: maxFee, maxPriorityFeePerGas: tip },
      );
      return { raw, hash: keccak256(raw) };
    },
    async send(raw) {
      await call('eth_sendRawTransaction', [raw], Schema.Unknown).catch((error: Error) => {
        if (!NOTHING_TO_SEND.test(error.message)) throw error;
      });
    },
  };
}

function unlessNullRound(error: unknown): null {
  if (error instanceof EvmError && error.kind === 'nullRound') return null;
  throw error;
}
