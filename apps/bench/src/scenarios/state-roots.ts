import { setTimeout as sleep } from 'node:timers/promises';
import { verifyStateProof } from '@pawl/client';
import type { StateProof } from '@pawl/protocol';
import { using } from '../load';
import { CLI, type Pawl } from '../pawl';
import { removeDirectory } from '../processes';
import {
  interleave,
  mebibytes,
  median,
  millis,
  percentile,
  perSecond,
  printTable,
  progress,
  times,
} from '../report';
import type { Scenario } from '../scenario';
import { KEYS, openAccounts, rateOf, restart, untilQuiet, verifyBalances, type Accounts } from '../transfers';

const LOOK_EVERY_MS = 100;
const PROOFS = 2000;

interface Run {
  readonly rate: number;
  readonly peakBytes: number;
  /** These are NaN without roots. */
  readonly buildMs: number;
  readonly oldestMs: number;
  readonly loadedProofMs: number;
  readonly proofMs: number;
  readonly slowProofMs: number;
}

async function timedProof(pawl: Pawl, keys: number): Promise<{ proof: StateProof; ms: number }> {
  const began = performance.now();
  const answer = await fetch(
    `${pawl.url}/v1/chains/main/proofs/state?key=account/${Math.floor(Math.random() * keys)}`,
  );
  if (!answer.ok) throw new Error(`A state proof was refused: ${await answer.text()}`);
  return { proof: (await answer.json()) as StateProof, ms: performance.now() - began };
}

async function untilTreeIsIdle(pawl: Pawl): Promise<void> {
  const isAtWork = async (): Promise<boolean> =>
    (await pawl.client().node.status()).actors.some(
      ({ actor, state }) => actor === 'state-tree' && !state.includes('idle'),
    );
  while (await isAtWork()) await sleep(LOOK_EVERY_MS);
}

/** A root's age counts from the opening of the next block, when the state moved past it, until a newer root is seen. */
async function watchRoots(
  pawl: Pawl,
  keys: number,
  signal: AbortSignal,
): Promise<Pick<Run, 'oldestMs' | 'loadedProofMs'>> {
  const chain = pawl.client();
  const latencies: number[] = [];
  let [oldestMs, newest] = [0, Infinity];
  // One more look after the load, so that a root which was never replaced is counted too.
  for (let isLast = false; !isLast; await sleep(LOOK_EVERY_MS)) {
    isLast = signal.aborted;
    const { proof, ms } = await timedProof(pawl, keys);
    const now = Date.now();
    latencies.push(ms);
    if (proof.block > newest || (isLast && (await chain.block('latest')).number > newest))
      oldestMs = Math.max(oldestMs, now - (await chain.block(newest + 1)).timestamp);
    newest = proof.block;
  }
  return { oldestMs, loadedProofMs: median(latencies) };
}

/** It counts only if every proof verifies, at the last block. */
async function proofLatency(pawl: Pawl, keys: number): Promise<Pick<Run, 'proofMs' | 'slowProofMs'>> {
  const [{ verifierKey }, { number }] = [await pawl.client().info(), await pawl.client().block('latest')];
  const timed = [];
  for (let i = 0; i < PROOFS; i++) timed.push(await timedProof(pawl, keys));
  for (const { proof } of timed)
    if (verifyStateProof(proof, String(verifierKey)).block !== number)
      throw new Error('The last block has no state root');
  const latencies = timed.map(({ ms }) => ms);
  return { proofMs: median(latencies), slowProofMs: percentile(latencies, 0.99) };
}

function measure(accounts: Accounts, hasRoots: boolean, txs: { cold: number; warm: number }): Promise<Run> {
  const { keys } = accounts;
  return using(restart(accounts, CLI, hasRoots ? { stateRoots: {} } : {}), async (pawl) => {
    const began = performance.now();
    await untilTreeIsIdle(pawl);
    const buildMs = hasRoots ? performance.now() - began : NaN;
    await rateOf(pawl, txs.cold);
    await untilQuiet(pawl);
    await untilTreeIsIdle(pawl);

    const loadEnded = new AbortController();
    const [rate, watched] = await Promise.all([
      rateOf(pawl, txs.warm).finally(() => loadEnded.abort()),
      hasRoots ? watchRoots(pawl, keys, loadEnded.signal) : { oldestMs: NaN, loadedProofMs: NaN },
    ]);
    const { peakBytes } = pawl.usage();
    await untilTreeIsIdle(pawl);
    await untilQuiet(pawl);
    const idle = hasRoots ? await proofLatency(pawl, keys) : { proofMs: NaN, slowProofMs: NaN };
    await verifyBalances(pawl, accounts, txs.cold + txs.warm);
    return { rate, peakBytes, buildMs, ...watched, ...idle };
  });
}

const ROWS: readonly (readonly [string, keyof Run, (value: number) => string])[] = [
  ['Transfers, from submit to sealed block', 'rate', perSecond],
  ['Memory of all processes', 'peakBytes', mebibytes],
  ['The greatest age of the newest root, under that load', 'oldestMs', millis],
  ['A proof over HTTP under that load: median', 'loadedProofMs', millis],
  ['A proof over HTTP without load: median', 'proofMs', millis],
  ['The same: 99th percentile', 'slowProofMs', millis],
  ['Building the tree from the state', 'buildMs', millis],
];

export const stateRoots: Scenario = {
  name: 'state-roots',
  description: 'the app of `execute` over a million keys, with state roots and without',
  async run({ rounds, scale }) {
    const scaled = (count: number): number => Math.ceil(count * scale);
    const accounts = await openAccounts(scaled(KEYS));
    const results = await interleave(rounds, [false, true], async (hasRoots) => {
      const run = await measure(accounts, hasRoots, { cold: scaled(100_000), warm: scaled(1_000_000) });
      const figures = ROWS.flatMap(([, figure, show]) =>
        Number.isNaN(run[figure]) ? [] : show(run[figure]),
      );
      progress(`${hasRoots ? 'With' : 'Without'} roots: ${figures.join(', ')}`);
      return run;
    });
    printTable(
      ['', 'Without roots', 'With roots', 'Ratio'],
      ROWS.map(([name, figure, show]) => {
        const [without = NaN, withRoots = NaN] = results.map((runs) =>
          median(runs.map((run) => run[figure])),
        );
        return Number.isNaN(without)
          ? [name, '', show(withRoots), '']
          : [name, show(without), show(withRoots), times(withRoots / without)];
      }),
    );
    removeDirectory(accounts.directory);
  },
};
