import type { EvmBlock, EvmLog } from '../head-tracker/events';
import { EvmError, type EvmHeader, type EvmReceipt } from './evm-reader';
import { DOUBTS, judgeLogs, judgeReceipts, type Judgement, type Plausible } from './evm-rules';
import type { Session } from './session';
import { sleep } from './sleep';

/** Time for a backend that has the header to finish indexing the logs. */
const SECOND_ROUND_AFTER_MS = 1000;
const RECEIPTS_AT_ONCE = 8;
const UNKNOWN = 'does not know the block';

/** `earlier` is the last answer that was plausible, and in doubt. */
type Ask = (session: Session, header: EvmHeader, earlier: Plausible | undefined) => Promise<Judgement>;

/** The ways to ask for a block's logs, the cheapest first. None goes by number, so none can meet another fork. */
const METHODS: Readonly<Record<string, Ask>> = {
  async eth_getBlockReceipts({ evm, keccak256, signal }, header) {
    const receipts = await evm.receipts(header.hash, signal);
    return receipts ? judgeReceipts(header, receipts, keccak256) : UNKNOWN;
  },
  async eth_getLogs({ evm, keccak256, signal }, header) {
    const logs = await evm.logs(header.hash, signal);
    return logs ? judgeLogs(header, logs, keccak256) : UNKNOWN;
  },
  eth_getTransactionReceipt: askByTransaction,
};

interface Witness extends Plausible {
  readonly method: string;
  readonly round: number;
}

/** Asks by each method in turn, twice round, until an answer raises no doubt or is confirmed by the ones before it. */
export async function withLogs(session: Session, header: EvmHeader): Promise<EvmBlock> {
  const { number, hash, parent, timestamp } = header;
  const problems = new Map<string, string>();
  let agreeing: Witness[] = [];
  for (const round of [1, 2]) {
    if (agreeing.length > 0) await sleep(session.clock, SECOND_ROUND_AFTER_MS, session.signal);
    for (const [method, ask] of Object.entries(METHODS)) {
      const answer = await ask(session, header, agreeing.at(-1)).catch(unlessUnreachable);
      if (typeof answer === 'string' || answer instanceof EvmError) {
        problems.set(method, typeof answer === 'string' ? `${method} ${answer}` : answer.message);
        continue;
      }
      agreeing = [...agreeing.filter((other) => agree(other, answer)), { ...answer, method, round }];
      if (answer.doubts.length === 0 || isConfirmed(header, agreeing))
        return { number, hash, parent, timestamp, logs: contentsOf(answer) };
      problems.set(method, `${method} ${answer.doubts.map((doubt) => DOUBTS[doubt]).join(', and ')}`);
    }
  }
  throw new Error(`the logs of block ${number} are in doubt: ${[...problems.values()].join('; ')}`);
}

/**
 * Two answers settle most doubts. But extra bits in the filter of a block with transactions are just what a missing
 * log looks like, so there the answers must come from different methods, and from both rounds.
 */
function isConfirmed({ transactions }: EvmHeader, agreeing: readonly Witness[]): boolean {
  const [first, ...others] = agreeing;
  if (!first?.doubts.includes('extraBits') || transactions.length === 0) return others.length > 0;
  return (
    others.some(({ method }) => method !== first.method) && others.some(({ round }) => round > first.round)
  );
}

/** Even a lasting rate limit is a reason to try the next method, since some providers turn a method off that way. */
function unlessUnreachable(error: unknown): EvmError {
  if (error instanceof EvmError && error.kind !== 'unreachable') return error;
  throw error;
}

function agree(a: Plausible, b: Plausible): boolean {
  return JSON.stringify(contentsOf(a)) === JSON.stringify(contentsOf(b));
}

function contentsOf({ logs }: Plausible): EvmLog[] {
  return logs.map(({ origin, topics, data }) => ({ origin, topics, data }));
}

/** It takes a call for each transaction, so it leaves out those that are in no doubt. */
async function askByTransaction(
  { evm, keccak256, signal }: Session,
  header: EvmHeader,
  earlier: Plausible | undefined,
): Promise<Judgement> {
  const receipts = earlier?.doubts.join() === 'silentEnd' ? receiptsUpToLastLog(header, earlier) : [];
  const listed = new Set(header.transactions);
  const named = new Set([...listed, ...(earlier?.logs ?? []).map(({ txHash }) => txHash)]);
  const wanted = [...named].slice(receipts.length);
  while (wanted.length > 0) {
    const asked = wanted.splice(0, RECEIPTS_AT_ONCE);
    const answers = await Promise.all(asked.map((txHash) => evm.receipt(txHash, signal)));
    if (asked.some((txHash, i) => listed.has(txHash) && !answers[i])) return 'does not know a transaction';
    for (const receipt of answers)
      if (receipt && (listed.has(receipt.txHash) || receipt.blockHash === header.hash))
        receipts.push(receipt);
  }
  return judgeReceipts(header, receipts, keccak256);
}

function receiptsUpToLastLog({ hash, transactions }: EvmHeader, { logs }: Plausible): EvmReceipt[] {
  const logged = new Set(logs.map(({ txHash }) => txHash));
  return transactions
    .slice(0, transactions.findLastIndex((txHash) => logged.has(txHash)) + 1)
    .map((txHash) => ({
      blockHash: hash,
      txHash,
      bloom: null,
      logs: logs.filter((log) => log.txHash === txHash),
    }));
}
