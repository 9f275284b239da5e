// What an EVM node answers, checked and cut down to what Pawl keeps. No error quotes the answer.
import type { EvmHeader, EvmLog } from '@pawl/actors';
import { isCount } from '@pawl/protocol';

const MAX_TOPICS = 4;

type Fields = Readonly<Record<string, unknown>>;

function malformed(what: string): never {
  throw new Error(`the RPC gave a malformed ${what}`);
}

function fieldsOf(value: unknown, what: string): Fields {
  return typeof value === 'object' && value !== null ? (value as Fields) : malformed(what);
}

function listOf(value: unknown, what: string): unknown[] {
  return Array.isArray(value) ? value : malformed(what);
}

function hexOf(value: unknown, what: string, bytes?: number): string {
  const isHex = typeof value === 'string' && /^0x[0-9a-f]*$/i.test(value) && value.length % 2 === 0;
  return isHex && (bytes === undefined || value.length === 2 + 2 * bytes)
    ? value.toLowerCase()
    : malformed(what);
}

export function quantityOf(value: unknown, what: string): number {
  const isHex = typeof value === 'string' && /^0x[0-9a-f]+$/i.test(value);
  return isHex && isCount(Number(value)) ? Number(value) : malformed(what);
}

export function headerOf(answer: unknown): EvmHeader {
  const { number, hash, parentHash, timestamp, logsBloom } = fieldsOf(answer, 'block');
  return {
    number: quantityOf(number, 'block number'),
    hash: hexOf(hash, 'block hash', 32),
    parent: hexOf(parentHash, 'parent hash', 32),
    timestamp: quantityOf(timestamp, 'timestamp'),
    hasLogs: !/^0x0*$/.test(hexOf(logsBloom ?? '0x', 'bloom filter')),
  };
}

export function logsOfReceipts(answer: unknown, blockHash: string): EvmLog[] {
  const receipts = listOf(answer, 'list of receipts');
  return logsOf(
    receipts.flatMap((receipt) => listOf(fieldsOf(receipt, 'receipt').logs, 'receipt')),
    blockHash,
  );
}

/** `removed` is ignored, since nodes do not set it reliably. The block's hash says whether a log belongs. */
export function logsOf(answer: unknown, blockHash: string): EvmLog[] {
  return listOf(answer, 'list of logs')
    .map((log) => fieldsOf(log, 'log'))
    .map((log) => ({ log, logIndex: quantityOf(log.logIndex, 'log index') }))
    .sort((a, b) => a.logIndex - b.logIndex)
    .map(({ log, logIndex }, place) => {
      if (hexOf(log.blockHash, 'block hash', 32) !== blockHash)
        throw new Error(`the RPC gave another block's log for block ${blockHash}`);
      if (logIndex !== place) throw new Error(`the RPC left out or repeated a log of block ${blockHash}`);
      const topics = listOf(log.topics, 'list of topics').map((topic) => hexOf(topic, 'topic', 32));
      if (topics.length > MAX_TOPICS) malformed('list of topics');
      return { origin: hexOf(log.address, 'address', 20), topics, data: hexOf(log.data, 'log data') };
    });
}
