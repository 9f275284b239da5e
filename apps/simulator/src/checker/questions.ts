// What readers ask of a node, and what each answer must be. Only what has been shown to exist is asked for.
import { receiptsIn, type Chain, type Progress } from '@pawl/node';
import { PawlError, type Receipt } from '@pawl/protocol';
import { KEYS } from '../app';
import type { FollowedChain } from '../evm/followed';
import type { Random } from '../random';
import { askReceiptProof, askStateProof } from './block-log';
import { base64OfHex, digest } from './formats';
import { pathTo } from './heads';
import { entriesOf } from './model-call';
import { clip, type Shown } from './shown';

export interface Asking {
  readonly chain: Chain;
  readonly shown: Shown;
  readonly random: Random;
  /** How far the chain had been seen when the question was asked. No answer may be older. */
  readonly before: Progress;
}

export const EVERYTHING = { receipts: true, diff: true };

function unlessNotFound<T>(answer: Promise<T>): Promise<T | null> {
  return answer.catch((error: unknown) => {
    if (error instanceof PawlError && error.code === 'not_found') return null;
    throw error;
  });
}

function requireFresh({ shown }: Asking, what: string, given: number, least: number): void {
  if (given < least) shown.fail('Answers are right', `${what} is ${given}, and ${least} had been shown`);
}

function anyKnown({ shown, random }: Asking, below = Infinity): [id: string, index: number] | undefined {
  return random.pick([...shown.indexes].filter(([, index]) => index < below));
}

export const QUESTIONS: Readonly<Record<string, (asking: Asking) => Promise<void>>> = {
  'state proof': async (asking) => void (await askStateProof(asking)),
  'receipt proof': askReceiptProof,

  async info(asking) {
    const { size, chainHash, origin, verifierKey } = await asking.chain.info();
    requireFresh(asking, 'the size', size, asking.before.sequenced);
    asking.shown.reaches('sequenced', size);
    asking.shown.pin('Checkable', 'the identity', [origin, verifierKey]);
    asking.shown.expect('One order', `the chain hash at size ${size}`, chainHash, (h) =>
      h.chainHashBelow(size),
    );
  },

  async txs(asking) {
    const { chain, shown, random, before } = asking;
    const [from, limit] = [random.between(0, before.sequenced), random.between(1, 12)];
    const { txs, next } = await chain.txs({ from, limit });
    requireFresh(asking, 'the end of a page', next, Math.min(from + limit, before.sequenced));
    for (const { index, id } of txs) shown.placed(index, id);
    shown.expect('One order', `the page from ${from}`, txs, (h) => h.txs.slice(from, next));
  },

  async tx(asking) {
    const [id] = anyKnown(asking) ?? [];
    if (id) asking.shown.txState(await asking.chain.tx(id), asking.before);
  },

  async 'unknown tx'({ chain, shown, random }) {
    const found = await unlessNotFound(chain.tx(digest(`never sent ${random.below(1000)}`)));
    if (found) shown.fail('Answers are right', `an id that was never sent has the index ${found.index}`);
  },

  async batches(asking) {
    const { chain, shown, random } = asking;
    const [from, last] = [random.between(0, shown.lastBatch), shown.lastBatch];
    const { batches, next } = await chain.batches({ from, limit: 3 });
    requireFresh(asking, 'the end of a page of batches', next, Math.min(from + 3, last + 1));
    if (batches.some(({ number }, i) => number !== from + i))
      shown.fail('Answers are right', `the batches from ${from} have a gap`);
    for (const batch of batches) shown.batch(batch);
  },

  async checkpoint(asking) {
    requireFresh(
      asking,
      'the checkpoint',
      asking.shown.checkpoint(await asking.chain.checkpoint()),
      asking.before.batched,
    );
  },

  async proof(asking) {
    const { chain, shown, before } = asking;
    const [id, index = 0] = anyKnown(asking, before.batched) ?? [];
    if (!id) return;
    const text = await chain.proof(id);
    const split = text.indexOf('\n\n');
    const size = shown.checkpoint(text.slice(split + 2));
    shown.expect('Checkable', `the proof of ${index} in ${size}`, text.slice(0, split), ({ tree }) =>
      ['c2sp.org/tlog-proof@v1', `index ${index}`, ...tree.inclusion(index, 0, size).map(base64OfHex)].join(
        '\n',
      ),
    );
  },

  async 'proofs for older sizes'({ chain, shown, random, before }) {
    if (before.batched === 0) return;
    const size = random.between(1, before.batched);
    const index = random.below(size);
    const given = [await chain.inclusionProof(index, size), await chain.consistencyProof(index + 1, size)];
    shown.expect('Checkable', `the proofs of ${index} in ${size}`, given, ({ tree }) => [
      tree.inclusion(index, 0, size),
      tree.consistency(index + 1, 0, size),
    ]);
  },

  async block({ chain, shown, random }) {
    shown.block(
      await chain.block(random.chance(0.3) ? 'latest' : random.between(0, shown.lastBlock), EVERYTHING),
    );
  },

  async 'pending block'({ chain, shown }) {
    const pending = await unlessNotFound(chain.pendingBlock(EVERYTHING));
    if (!pending) return;
    const { number, end } = pending;
    const given = { ...pending, receipts: pending.receipts?.map((receipt) => shown.receipt(receipt)) };
    shown.reaches('executed', end);
    shown.expect('Results are final', `the pending block ${number}`, given, ({ blocks, moments }) => {
      const { header, receipts = [] } = blocks[number] ?? {};
      const soFar = receipts.filter(({ index }) => index < end);
      return {
        number,
        start: header?.start,
        end,
        timestamp: header?.timestamp,
        receipts: soFar,
        diff: moments[end - 1]?.diff,
      };
    });
  },

  async state(asking) {
    const { chain, shown, random } = asking;
    const { key, value, executedTo } = await chain.state(random.pick([...KEYS, 'last', 'version']));
    requireFresh(asking, 'executedTo', executedTo, asking.before.executed);
    shown.reaches('executed', executedTo);
    shown.expect(
      'Results are final',
      `"${key}" below ${executedTo}`,
      value,
      (h) => h.stateBelow(executedTo)[key] ?? null,
    );
  },

  async 'all state'({ chain, shown }) {
    const { entries, executedTo } = await chain.listState();
    shown.reaches('executed', executedTo);
    shown.expect('Results are final', `the state below ${executedTo}`, entries, (h) =>
      entriesOf(h.stateBelow(executedTo), ''),
    );
  },

  async query(asking) {
    const { chain, shown } = asking;
    const { result, executedTo } = (await unlessNotFound(chain.query('keys'))) ?? {};
    if (executedTo === undefined) return;
    requireFresh(asking, 'executedTo', executedTo, asking.before.executed);
    shown.reaches('executed', executedTo);
    shown.expect('Results are final', `a query below ${executedTo}`, result, (h) => [
      entriesOf(h.stateBelow(executedTo), 'k/'),
      h.stateBelow(executedTo).last ?? null,
    ]);
  },

  async receipts({ chain, shown, random, before }) {
    if (before.executed === 0) return;
    const from = random.below(before.executed);
    const runs = await chain.receiptRuns(from, 1000);
    const given = runs
      .flatMap((run) => receiptsIn(run))
      .map(({ json }) => shown.receipt(JSON.parse(json) as Receipt));
    shown.expect('Results are final', `the receipts from ${from}`, given, ({ moments }) =>
      moments.slice(from, runs.at(-1)?.end).flatMap(({ receipt }) => receipt ?? []),
    );
  },

  async logs(asking) {
    const { chain, shown, random } = asking;
    const [from, last] = [random.between(0, shown.lastBlock), shown.lastBlock];
    const page = await chain.logs({ from });
    // No block here is large enough for a page to end inside it.
    const [logs, next] = [page.logs, Number(page.next)];
    requireFresh(asking, 'the end of a page of logs', next, last + 1);
    shown.expect('Results are final', `the logs from block ${from}`, logs, ({ blocks }) =>
      blocks
        .slice(from, next)
        .flatMap(({ header, receipts }) =>
          receipts.flatMap((each) => each.logs.map((log) => ({ block: header.number, ...log }))),
        ),
    );
  },
};

/** They must be those of the fork that the local-unsafe head is on. Null if they are, or else what differs. */
export async function askFollowedLogs(
  chain: Chain,
  evm: FollowedChain,
  anchor: number,
): Promise<string | null> {
  const blocks = pathTo(evm, chain.headsNow().localUnsafe?.hash ?? '').slice(anchor);
  const wanted = blocks.flatMap(({ number, body }) =>
    body.logs.map((log, logIndex) => ({ block: number, logIndex, ...log })),
  );
  const { logs } = await chain.logs();
  const wrong = [...logs, undefined].findIndex((log, i) => clip(log) !== clip(wanted[i]));
  return wrong < 0
    ? null
    : `"${evm.name}" has the log ${clip(logs[wrong])} in place of ${clip(wanted[wrong])}`;
}
