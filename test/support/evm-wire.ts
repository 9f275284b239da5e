// A fake chain's answers as JSON-RPC, for tests that go through the real adapter.
import type { EvmHeader, EvmReceipt, EvmTag, PlacedLog } from '@pawl/actors';
import type { FakeEvm } from './fake-evm';
import type { RpcAnswer, RpcRequest } from './rpc-proxy';

export const quantity = (number: number): string => `0x${number.toString(16)}`;

export async function answerFrom(evm: FakeEvm, { method, params: [first] }: RpcRequest): Promise<RpcAnswer> {
  const key = first as string;
  switch (method) {
    case 'eth_chainId':
      return { result: quantity(evm.id) };
    case 'eth_getBlockByNumber': {
      const at = key.startsWith('0x') ? Number(key) : (key as EvmTag);
      const header = await evm.header(at);
      if (!header && typeof at === 'number' && at < evm.tip.number)
        return { error: { code: 12, message: `requested epoch was a null round (${at})` } };
      return { result: wireHeader(header) };
    }
    case 'eth_getBlockByHash':
      return { result: wireHeader(await evm.headerByHash(key)) };
    case 'eth_getBlockReceipts':
      return { result: (await evm.receipts(key))?.map(wireReceipt) ?? null };
    case 'eth_getTransactionReceipt':
      return { result: wireReceipt(await evm.receipt(key)) };
    case 'eth_getLogs':
      return { result: (await evm.logs((first as { blockHash: string }).blockHash))?.map(wireLog) ?? null };
    default:
      return { error: { code: -32601, message: 'no such method' } };
  }
}

function wireHeader(header: EvmHeader | null): object | null {
  if (!header) return null;
  const { number, hash, parent, timestamp, transactions, bloom } = header;
  return {
    number: quantity(number),
    hash,
    parentHash: parent,
    timestamp: quantity(timestamp),
    transactions,
    logsBloom: bloom,
  };
}

function wireReceipt(receipt: EvmReceipt | null): object | null {
  if (!receipt) return null;
  const { blockHash, txHash, bloom, logs } = receipt;
  return { blockHash, transactionHash: txHash, logsBloom: bloom, logs: logs.map(wireLog) };
}

function wireLog({ origin, txHash, logIndex, ...log }: PlacedLog): object {
  return { ...log, address: origin, transactionHash: txHash, logIndex: quantity(logIndex) };
}
