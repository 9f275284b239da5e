import * as Schema from '@effect/schema/Schema';
import type { EvmHeader, EvmReader, EvmReceipt, PlacedLog } from '@pawl/actors';
import { CountSchema } from '@pawl/protocol';
import { toHex } from 'viem/utils';
import { lacksMethod, unlessUnresolved } from './failures';
import { rpcCaller } from './rpc';

export { keccak256 } from 'viem/utils';

const hex = (bytes: number): Schema.Schema<string> =>
  Schema.Lowercase.pipe(Schema.pattern(new RegExp(`^0x[0-9a-f]{${2 * bytes}}$`)));
const Hash = hex(32);
const Data = Schema.Lowercase.pipe(
  Schema.filter((text) => /^0x[0-9a-f]*$/.test(text) && text.length % 2 === 0),
);
const Count = Schema.transform(Schema.String.pipe(Schema.pattern(/^0x[0-9a-f]+$/i)), CountSchema, {
  decode: Number,
  encode: (count) => toHex(count),
});

const Bloom = Schema.optional(Schema.NullOr(Data));
/** It is only compared, and never stored, so any text will do. */
const TxHash = Schema.Lowercase;
const Transaction = Schema.Union(TxHash, Schema.pluck(Schema.Struct({ hash: TxHash }), 'hash'));

const Header = Schema.NullOr(
  Schema.Struct({
    number: Count,
    hash: Hash,
    parentHash: Hash,
    timestamp: Count,
    transactions: Schema.optional(Schema.NullOr(Schema.Array(Transaction))),
    logsBloom: Bloom,
    // No block is its own parent, and one that was would be stored as an empty height.
  }).pipe(Schema.filter(({ number, hash, parentHash }) => number === 0 || hash !== parentHash)),
);
const Log = Schema.Struct({
  blockHash: Hash,
  transactionHash: Schema.optional(Schema.NullOr(TxHash)),
  logIndex: Count,
  removed: Schema.optional(Schema.NullOr(Schema.Boolean)),
  address: hex(20),
  topics: Schema.Array(Hash).pipe(Schema.maxItems(4)),
  data: Data,
});
const Receipt = Schema.Struct({
  blockHash: Schema.optional(Schema.NullOr(Hash)),
  transactionHash: Schema.optional(Schema.NullOr(TxHash)),
  logsBloom: Bloom,
  logs: Schema.Array(Log),
});
const Logs = Schema.NullOr(Schema.Array(Log));
const Receipts = Schema.NullOr(Schema.Array(Receipt));
const OneReceipt = Schema.NullOr(Receipt);

/** An EVM node over JSON-RPC. It only decodes the answers, and the chain-monitor judges them. */
export function rpcReader(url: string): EvmReader {
  const call = rpcCaller(url);
  /** Set once the node says that it lacks the method, which saves a call for every block. */
  let noBlockReceipts: Error | null = null;

  return {
    chainId: (signal) => call('eth_chainId', [], Count, signal),

    async header(at, signal) {
      const asked = call(
        'eth_getBlockByNumber',
        [typeof at === 'number' ? toHex(at) : at, false],
        Header,
        signal,
      );
      return headerOf(await (at === 'safe' || at === 'finalized' ? asked.catch(unlessUnresolved) : asked));
    },

    headerByHash: async (blockHash, signal) =>
      headerOf(await call('eth_getBlockByHash', [blockHash, false], Header, signal)),

    async receipts(blockHash, signal) {
      if (noBlockReceipts) throw noBlockReceipts;
      const receipts = await call('eth_getBlockReceipts', [blockHash], Receipts, signal).catch(
        (error: Error) => {
          if (lacksMethod(error)) noBlockReceipts = error;
          throw error;
        },
      );
      return receipts && receipts.map(receiptOf);
    },

    async receipt(txHash, signal) {
      const receipt = await call('eth_getTransactionReceipt', [txHash], OneReceipt, signal);
      return receipt && receiptOf(receipt);
    },

    logs: async (blockHash, signal) =>
      (await call('eth_getLogs', [{ blockHash }], Logs, signal))?.map(logOf) ?? null,
  };
}

function headerOf(header: typeof Header.Type): EvmHeader | null {
  if (!header) return null;
  const { number, hash, parentHash: parent, timestamp, transactions, logsBloom } = header;
  return { number, hash, parent, timestamp, transactions: transactions ?? null, bloom: logsBloom ?? null };
}

function receiptOf({ blockHash, transactionHash, logsBloom, logs }: typeof Receipt.Type): EvmReceipt {
  const txHash = transactionHash ?? null;
  return {
    blockHash: blockHash ?? null,
    txHash,
    bloom: logsBloom ?? null,
    logs: logs.map((log) => logOf({ transactionHash: txHash, ...log })),
  };
}

function logOf({ address, transactionHash, removed, ...log }: typeof Log.Type): PlacedLog {
  return { ...log, origin: address, txHash: transactionHash ?? null, removed: removed ?? false };
}
