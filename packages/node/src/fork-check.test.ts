import { cpSync } from 'node:fs';
import { openDirectory } from '@pawl/journal';
import { systemClock } from '@pawl/runtime';
import { onTestEnd, scratchDirectory } from '../../../test/support/cleanup';
import { eventually } from '../../../test/support/eventually';
import { TEST_SIGNER } from '../../../test/support/node';
import {
  ORIGIN,
  policyFile,
  startNetwork,
  startWitnessed,
  witnessSigner,
} from '../../../test/support/witnessing';
import { createLogger, Node, parseConfig, refuseSeenFork } from './index';

test('--accept-fork is refused for what a witness has seen, or may have finalized unseen', async () => {
  const { callWitness, down, standIns, witnesses } = await startNetwork(3);
  const policy = policyFile(2, [1, 2, 3]);
  const offsets = () => witnesses.map(({ node }) => node.offset);

  /** Runs a copy of a directory, and adds a transaction that every witness which is up cosigns. */
  async function extend(from, body) {
    const data = scratchDirectory();
    if (from) cpSync(from, data, { recursive: true });
    const { node, chain } = await startWitnessed(policy, { callWitness, data });
    const { index } = await chain.submit(body, { wait: 'sealed' });
    await eventually(() => {
      const up = node.status().chains[0].witnessed.witnesses.filter((_, i) => !standIns.has(i + 1));
      for (const each of up) expect(each).toMatchObject({ txs: index + 1, blocks: index + 2 });
    });
    await node.close();
    return data;
  }
  async function checkerOf(data) {
    const config = parseConfig({ origin: ORIGIN, chains: { main: { witnesses: { policy } } } });
    const storage = await openDirectory(data, 'read');
    const node = await Node.open({ config, storage, clock: systemClock, logger: createLogger('silent') });
    onTestEnd(() => node.close());
    return (more = {}) => refuseSeenFork(node, { signer: TEST_SIGNER, callWitness, mayBeOld: true, ...more });
  }

  const old = await extend(null, 'a');
  down(1, 2, 3);
  const forked = await extend(old, 'another b');
  standIns.delete(2);
  standIns.delete(3);
  const current = await extend(old, 'b');
  standIns.clear();
  const [checkOld, checkForked, checkCurrent] = await Promise.all([old, forked, current].map(checkerOf));
  const before = offsets();

  await expect(checkOld()).rejects.toThrow(
    'cannot continue "main": the witness w2 has cosigned size 2 of its transaction log, and this directory holds only 1',
  );
  await expect(checkForked()).rejects.toThrow(
    "the witness w2 has cosigned size 2 of its transaction log, and refuses this directory's root",
  );
  await checkCurrent();
  expect(offsets()).toEqual(before);

  down(3);
  await checkCurrent();
  await checkCurrent({ witnessSigner: witnessSigner(2), mayBeOld: false });
  await expect(checkCurrent({ witnessSigner: witnessSigner(2) })).rejects.toThrow('w2 (it is this node');
  down(2);
  await expect(checkOld()).rejects.toThrow(/could not be asked.*w2 \(it is down\), w3 \(it is down\)/);
});
