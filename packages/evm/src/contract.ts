// Decodes what the settlement contract answers and logs.
import type { SettlementChain, SettlementReceipt } from '@pawl/actors';
import { toEventSelector, toFunctionSelector } from 'viem/utils';
import { unlessReverted } from './failures';

const POSTED = toEventSelector('Posted(uint64,bytes32)');
const POSTER = toFunctionSelector('poster()');
const SIZE = toFunctionSelector('size()');
const ROOT_AT = toFunctionSelector('rootAt(uint64)');

/** Each is one word of the ABI, and captures the digits of its value. */
const WORD = /^0x([0-9a-f]{64})$/;
const ADDRESS = /^0x0{24}([0-9a-f]{40})$/;
const UINT64 = /^0x0{48}([0-9a-f]{16})$/;

interface Log {
  readonly address: string;
  readonly topics: readonly string[];
  readonly data: string;
}

export function postedIn(logs: readonly Log[]): SettlementReceipt['posted'] {
  return logs.flatMap(({ address, topics, data }) => {
    const size = UINT64.exec(topics[1] ?? '')?.[1];
    const root = WORD.exec(data)?.[1];
    return topics[0] === POSTED && size && root
      ? { contract: address, size: Number.parseInt(size, 16), root }
      : [];
  });
}

/** An address with no code answers with no bytes, and another contract reverts or answers something else. */
export async function readContract(
  call: (data: string) => Promise<string>,
): ReturnType<SettlementChain['contractAt']> {
  const read = async (data: string, form: RegExp): Promise<string | undefined> =>
    form.exec((await call(data).catch(unlessReverted)) ?? '')?.[1];
  const [poster, size] = await Promise.all([read(POSTER, ADDRESS), read(SIZE, UINT64)]);
  if (!poster || !size) return null;
  const root = await read(ROOT_AT + size.padStart(64, '0'), WORD);
  return root ? { poster: `0x${poster}`, size: Number.parseInt(size, 16), root } : null;
}
