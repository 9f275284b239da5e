import type { EvmBlock } from '../head-tracker/events';
import type { Keccak256 } from '../head-tracker/validity';
import { EvmError, type EvmHeader, type EvmReceipt } from './evm-reader';
import { judgeLogs, judgeReceipts, type Judgement, type Plausible } from './evm-rules';
import { LogAnswers } from './log-answers';
import type { Session } from './session';
import { sleep } from './sleep';

/** Before each round but the first: time for a backend that has the header to finish indexing the logs. */
const pauseMs = (round: number): number => 1000 * 2 ** (round - 2);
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

/** Asks by each method in turn, round after round, until an answer raises no doubt or is confirmed by the ones before it. */
export async function withLogs(session: Session, header: EvmHeader): Promise<EvmBlock> {
  const { number, hash, parent, timestamp } = header;
  const asking = { ...session, keccak256: memoized(session.keccak256) };
  const answers = new LogAnswers(header);
  for (let round = 1; round <= answers.rounds; round++) {
    if (answers.inDoubt) await sleep(session.clock, pauseMs(round), session.signal);
    for (const [method, ask] of Object.entries(METHODS)) {
      const answer = await ask(asking, header, answers.inDoubt).catch(unlessUnreachable);
      const logs = answers.weigh(method, round, answer);
      if (logs) return { number, hash, parent, timestamp, logs };
    }
  }
  throw new Error(`the logs of block ${number} are in doubt: ${answers.describe()}`);
}

/** A block's addresses and topics come up again in each filter and each answer. */
function memoized(keccak256: Keccak256): Keccak256 {
  const hashes = new Map<string, Promise<string>>();
  return (hex) => {
    const hash = hashes.get(hex) ?? keccak256(hex);
    hashes.set(hex, hash);
    return hash;
  };
}

/** Even a lasting rate limit is a reason to try the next method, since some providers turn a method off that way. */
function unlessUnreachable(error: unknown): EvmError {
  if (error instanceof EvmError && error.kind !== 'unreachable') return error;
  throw error;
}

/** It takes a call for each transaction, so it leaves out those that are in no doubt. */
async function askByTransaction(
  { evm, keccak256, signal }: Session,
  header: EvmHeader,
  earlier: Plausible | undefined,
): Promise<Judgement> {
  const receipts = earlier?.doubts.join() === 'silentEnd' ? receiptsBeforeLastLog(header, earlier) : [];
  const listed = new Set(header.transactions);
  const named = new Set([...listed, ...(earlier?.logs ?? []).flatMap(({ txHash }) => txHash ?? [])]);
  const wanted = [...named].slice(receipts.length);
  const taken = receipts.length;
  while (wanted.length > 0) {
    const asked = wanted.splice(0, RECEIPTS_AT_ONCE);
    const answers = await Promise.all(asked.map((txHash) => evm.receipt(txHash, signal)));
    for (const [i, txHash] of asked.entries()) {
      const receipt = answers[i];
      if (receipt && (listed.has(txHash) || receipt.blockHash === header.hash)) receipts.push(receipt);
    }
    if (asked.some((txHash, i) => listed.has(txHash) && !answers[i])) break;
  }
  // A node may keep no index of transactions. With no receipt to show, this method confirms and denies nothing.
  return receipts.length === taken ? 'gives no receipt' : judgeReceipts(header, receipts, keccak256);
}

/** A list that was cut short may end inside a transaction, so the one with the last log is asked for too. */
function receiptsBeforeLastLog({ hash, transactions }: EvmHeader, { logs }: Plausible): EvmReceipt[] {
  const logged = new Set(logs.map(({ txHash }) => txHash));
  const listed = transactions ?? [];
  return listed
    .slice(
      0,
      Math.max(
        0,
        listed.findLastIndex((txHash) => logged.has(txHash)),
      ),
    )
    .map((txHash) => ({
      blockHash: hash,
      txHash,
      bloom: null,
      logs: logs.filter((log) => log.txHash === txHash),
    }));
}
