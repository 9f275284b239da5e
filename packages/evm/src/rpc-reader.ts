import * as Schema from '@effect/schema/Schema';
import type { EvmLog, EvmReader } from '@pawl/actors';
import { CountSchema } from '@pawl/protocol';
import { toHex } from 'viem/utils';
import { rpcCaller, RpcError, unlessUnresolved } from './rpc';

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

const Header = Schema.NullOr(
  Schema.Struct({
    number: Count,
    hash: Hash,
    parentHash: Hash,
    timestamp: Count,
    logsBloom: Schema.optional(Schema.NullOr(Data)),
  }),
);
/** It leaves out `removed`, which nodes do not set reliably. The block's hash says whether a log belongs. */
const Log = Schema.Struct({
  blockHash: Hash,
  logIndex: Count,
  address: hex(20),
  topics: Schema.Array(Hash).pipe(Schema.maxItems(4)),
  data: Data,
});
const Logs = Schema.NullOr(Schema.Array(Log));
const Receipts = Schema.NullOr(Schema.Array(Schema.Struct({ logs: Schema.Array(Log) })));

const NO_SUCH_METHOD = -32601;
const TOO_MANY_REQUESTS = 429;

/** An EVM node over JSON-RPC. */
export function rpcReader(url: string): EvmReader {
  const call = rpcCaller(url);
  let hasBlockReceipts = true;

  async function logsOf(blockHash: string, signal: AbortSignal): Promise<typeof Logs.Type> {
    if (hasBlockReceipts) {
      try {
        const receipts = await call('eth_getBlockReceipts', [blockHash], Receipts, signal);
        return receipts && receipts.flatMap(({ logs }) => logs);
      } catch (error) {
        // Providers turn a method down in many ways, so after any answer but "slow down" the other one is tried.
        if (
          !(error instanceof RpcError) ||
          (error.code ?? error.status) === null ||
          error.status === TOO_MANY_REQUESTS
        )
          throw error;
        if (error.code === NO_SUCH_METHOD) hasBlockReceipts = false;
      }
    }
    return call('eth_getLogs', [{ blockHash }], Logs, signal);
  }

  return {
    chainId: (signal) => call('eth_chainId', [], Count, signal),

    async header(at, signal) {
      const asked = call(
        'eth_getBlockByNumber',
        [typeof at === 'number' ? toHex(at) : at, false],
        Header,
        signal,
      );
      const header = await (at === 'safe' || at === 'finalized' ? asked.catch(unlessUnresolved) : asked);
      if (!header) return null;
      const { number, hash, parentHash: parent, timestamp, logsBloom } = header;
      return { number, hash, parent, timestamp, hasLogs: /[1-9a-f]/.test(logsBloom ?? '') };
    },

    async logs(blockHash, signal) {
      const logs = await logsOf(blockHash, signal);
      return logs && inOrder(logs, blockHash);
    },
  };
}

function inOrder(logs: readonly (typeof Log.Type)[], hash: string): EvmLog[] {
  return logs
    .toSorted((a, b) => a.logIndex - b.logIndex)
    .map(({ blockHash, logIndex, address, topics, data }, place) => {
      if (blockHash !== hash) throw new Error(`the RPC gave another block's log for block ${hash}`);
      if (logIndex !== place) throw new Error(`the RPC left out or repeated a log of block ${hash}`);
      return { origin: address, topics, data };
    });
}
