import type { EvmReader } from '@pawl/actors';
import { headerOf, logsOf, logsOfReceipts, quantityOf } from './answers';
import { rpcCaller, RpcFailure } from './json-rpc';

/** For `safe` or `finalized` before there is one: from geth, and from Besu and Erigon. Others answer null. */
const UNRESOLVED_TAG = [-32000, -39001];
const NO_SUCH_METHOD = -32601;

/** An EVM node over JSON-RPC. */
export function rpcReader(url: string, timeoutMs?: number): EvmReader {
  const call = rpcCaller(url, timeoutMs);
  let hasBlockReceipts = true;

  return {
    chainId: async (signal) => quantityOf(await call('eth_chainId', [], signal), 'chain id'),

    async header(at, signal) {
      try {
        const answer = await call(
          'eth_getBlockByNumber',
          [typeof at === 'number' ? `0x${at.toString(16)}` : at, false],
          signal,
        );
        return answer === null ? null : headerOf(answer);
      } catch (error) {
        const mayBeUnresolved = at === 'safe' || at === 'finalized';
        if (mayBeUnresolved && error instanceof RpcFailure && UNRESOLVED_TAG.includes(error.code ?? 0))
          return null;
        throw error;
      }
    },

    async logs(blockHash, signal) {
      if (hasBlockReceipts) {
        try {
          const receipts = await call('eth_getBlockReceipts', [blockHash], signal);
          return receipts === null ? null : logsOfReceipts(receipts, blockHash);
        } catch (error) {
          if (!isRefusal(error)) throw error;
          if (error.code === NO_SUCH_METHOD) hasBlockReceipts = false;
        }
      }
      const logs = await call('eth_getLogs', [{ blockHash }], signal);
      return logs === null ? null : logsOf(logs, blockHash);
    },
  };
}

/** Providers turn a method down with many different codes, so after any answer but "slow down" the other is tried. */
function isRefusal(error: unknown): error is RpcFailure {
  return error instanceof RpcFailure && (error.code ?? error.status) !== null && error.status !== 429;
}
