// What every EVM chain guarantees, and what is only a habit of Ethereum's main chain.
//
// An answer that breaks a guarantee is wrong, and is never stored:
// - A block names its parent by hash, and the parent's number is lower.
// - Each transaction that a block lists has one receipt, which belongs to that block.
// - Logs come in the order of their transactions, and their numbers skip none.
//
// An answer that only breaks a habit may be right:
// - Each height has a block. A height is empty if the next block's parent is from before it (`heights.ts`).
// - The tags `safe` and `finalized` exist. Blocks are indexed without them (`tags.ts`).
// - A block is no older than its parent. Nothing here looks at timestamps.
// - The habits of logs are the `DOUBTS` below. An answer that raises one needs a second opinion (`log-answers.ts`).
import type { Keccak256 } from '../head-tracker/validity';
import { matchBloom } from './bloom';
import type { EvmHeader, EvmReceipt, PlacedLog } from './evm-reader';

/**
 * A backend that has fallen behind can sit on a dead fork, and serve it by number. Where no chain of parent hashes
 * leads to a block that is known to be final, a block is trusted once the node has served this many heights above it.
 */
export const TRUSTED_DEPTH = 16;

/** Each is what a wrong answer looks like, and also what some chain or node does in good faith. */
export const DOUBTS = {
  extraBits: 'has no logs for some bits of the bloom filter',
  missingBits: 'has logs that the bloom filter lacks',
  unlisted: 'has a transaction that the block does not list',
  renumbered: 'numbers logs from 0 again within the block',
  removed: 'marks logs as removed',
  noLogs: 'has no logs, though the bloom filter is not empty',
  silentEnd: "has no logs for the block's last transactions",
} as const;
export type Doubt = keyof typeof DOUBTS;

/** An answer that breaks no guarantee. A log's place in `logs` is its index. */
export interface Plausible {
  readonly logs: readonly PlacedLog[];
  readonly doubts: readonly Doubt[];
}

/** A string says what is wrong with the answer. */
export type Judgement = Plausible | string;

export const LACKS_RECEIPT = 'leaves out a receipt';

export async function judgeReceipts(
  header: EvmHeader,
  receipts: readonly EvmReceipt[],
  keccak256: Keccak256,
): Promise<Judgement> {
  if (receipts.some(({ blockHash }) => blockHash !== null && blockHash !== header.hash))
    return "has another block's receipt";
  const named = receipts.flatMap(({ txHash }) => txHash ?? []);
  const answered = new Set(named);
  if (answered.size < named.length) return 'repeats a receipt';
  const unanswered = header.transactions?.filter((txHash) => !answered.has(txHash)) ?? [];
  // Receipts that name no transaction can only be counted.
  if (unanswered.length > receipts.length - named.length) return LACKS_RECEIPT;
  // The header's filter misses a lost log whose bits another transaction sets too. The receipt's own filter does not.
  for (const receipt of receipts) {
    if ((await matchBloom(receipt.bloom, receipt.logs, keccak256)).extraBits)
      return "leaves out a log that its receipt's bloom filter has";
  }
  const logs = receipts.flatMap((receipt) => receipt.logs);
  return judge(header, logs, keccak256);
}

/** Bare logs do not show whether the list was cut short after some transaction. */
export async function judgeLogs(
  header: EvmHeader,
  logs: readonly PlacedLog[],
  keccak256: Keccak256,
): Promise<Judgement> {
  const judgement = await judge(header, logs, keccak256);
  const last = header.transactions?.at(-1);
  if (typeof judgement === 'string' || !last || logs.some(({ txHash }) => txHash === last)) return judgement;
  return { ...judgement, doubts: [...judgement.doubts, 'silentEnd'] };
}

async function judge(
  header: EvmHeader,
  given: readonly PlacedLog[],
  keccak256: Keccak256,
): Promise<Judgement> {
  if (given.some(({ blockHash }) => blockHash !== header.hash)) return "has another block's log";
  const transactions = header.transactions ?? [...new Set(given.map(({ txHash }) => txHash))];
  const places = new Map(transactions.map((txHash, place) => [txHash, place] as const));
  const placeOf = ({ txHash }: PlacedLog): number => places.get(txHash) ?? places.size;

  const byNumber = given.toSorted((a, b) => a.logIndex - b.logIndex);
  const renumbered = byNumber.some(({ logIndex }, index) => logIndex !== index);
  const logs = renumbered ? byNumber.toSorted((a, b) => placeOf(a) - placeOf(b)) : byNumber;
  if (!logs.every((log, index) => isNext(log, index, logs[index - 1]))) return 'leaves out or repeats a log';
  const order = logs.filter(({ txHash }) => places.has(txHash)).map(placeOf);
  if (header.transactions && order.some((place, i) => place < (order[i - 1] ?? 0)))
    return 'numbers logs out of order';

  const match = await matchBloom(header.bloom, logs, keccak256);
  const raised: Partial<Record<Doubt, boolean>> = {
    ...match,
    // This is all that a filter with every bit set can say.
    noLogs: logs.length === 0 && !match.extraBits && /[1-9a-f]/.test(header.bloom ?? ''),
    unlisted: logs.some(({ txHash }) => txHash !== null && !places.has(txHash)),
    renumbered,
    removed: logs.some(({ removed }) => removed),
  };
  return { logs, doubts: (Object.keys(DOUBTS) as Doubt[]).filter((doubt) => raised[doubt]) };
}

/** Within a transaction the numbers count up. A transaction may go on from the last one, or begin again at 0. */
function isNext({ txHash, logIndex }: PlacedLog, index: number, before: PlacedLog | undefined): boolean {
  if (before && logIndex === before.logIndex + 1) return true;
  return txHash !== before?.txHash && (logIndex === index || logIndex === 0);
}
