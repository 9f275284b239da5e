// The contract and the TypeScript verifier must accept and refuse the same proofs.
import { fromHex, leafHash, sha256Hex, toHex, toUtf8 } from '@pawl/protocol';
import { verifyConsistency, verifyInclusion, verifyStatePath } from '@pawl/protocol';
import fc from 'fast-check';
import { startAnvil } from '../../../test/support/anvil';
import { deployContract } from '../../../test/support/contract';
import { naiveStateTree } from '../../protocol/src/fixtures/naive-state-tree';
import { blockLogOf, hex } from './fixtures/block-log';

const BENDS: ((hashes: string[], at: number) => string[])[] = [
  (hashes, at) => hashes.toSpliced(at % (hashes.length || 1), 1),
  (hashes, at) => hashes.toSpliced(at % (hashes.length + 1), 0, sha256Hex('extra')),
  (hashes, at) => hashes.toSpliced(at % (hashes.length || 1), 1, sha256Hex('other')),
  (hashes) => hashes.toReversed(),
];
const bend = fc.oneof(
  { weight: 3, arbitrary: fc.constant((hashes: string[]) => hashes) },
  {
    weight: 1,
    arbitrary: fc.tuple(fc.constantFrom(...BENDS), fc.nat(20)).map(
      ([how, at]) =>
        (hashes) =>
          how(hashes, at),
    ),
  },
);
const slip = fc.constantFrom(0, 0, 0, 0, 1, 2);

function passes(check: () => void): boolean {
  try {
    check();
    return true;
  } catch {
    return false;
  }
}

test('on consistency proofs, between any two sizes', async () => {
  const anvil = await startAnvil();
  const contract = await deployContract(anvil);
  const log = blockLogOf('main', 140);
  const accepted = [];
  let held = 0;
  const property = fc.asyncProperty(fc.nat(70), bend, slip, async (growth, bent, sizeSlip) => {
    const to = held + 1 + growth;
    const [newer, proof] = [{ size: to + sizeSlip, root: log.root(to) }, bent(log.consistency(held, to))];
    const expected = passes(() => verifyConsistency({ size: held, root: log.root(held) }, newer, proof));
    const outcome = await contract.call('post', [newer.size, hex(newer.root), proof.map(hex)]);
    expect(outcome).toBe(expected ? 'ok' : 'InconsistentHistory');
    accepted.push(expected);
  });
  while (held < 66) {
    await contract.send('post', log.post(held, ++held));
    await fc.assert(property, { seed: held, numRuns: 10 });
  }
  expect(Math.min(accepted.filter(Boolean).length, accepted.filter((each) => !each).length)).toBeGreaterThan(
    150,
  );
});

test('on state proofs, for any key, block and size', async () => {
  const contract = await deployContract(await startAnvil());
  const trees = Array.from({ length: 34 }, (_, block) =>
    naiveStateTree(
      Object.fromEntries(Array.from({ length: 2 * block + 1 }, (_, i) => [`key/${i}`, i + block])),
    ),
  );
  const log = blockLogOf('main', trees.length, { ...trees.map(({ root }) => root) });
  for (let size = 1; size <= trees.length; size++) await contract.send('post', log.post(size - 1, size));

  const accepted = [];
  const where = fc.tuple(fc.integer({ min: 1, max: trees.length }), fc.nat(), fc.nat());
  const property = fc.asyncProperty(
    where,
    bend,
    bend,
    slip,
    async ([size, b, k], bendState, bendLog, blockSlip) => {
      const block = b % size;
      const { key, value, siblings: path } = trees[block].prove(`key/${k % (2 * block + 1)}`);
      const [siblings, hashes] = [bendState(path), bendLog(log.inclusion(block, size))];
      const [entry, blockNumber] = [log.entries[block], block + blockSlip];
      const expected = passes(() => {
        verifyStatePath(key, String(value), { siblings, other: null }, trees[block].root);
        verifyInclusion(leafHash(fromHex(entry)), blockNumber, { size, root: log.root(size) }, hashes);
      });
      const proof = {
        siblings: siblings.map(hex),
        blockNumber,
        entry: hex(entry),
        logSize: size,
        logHashes: hashes.map(hex),
      };
      const texts = [key, String(value)].map((text) => hex(toHex(toUtf8(text))));
      const outcome = await contract.call('verifyState', [...texts, proof]);
      expect(outcome).toEqual(
        expected ? BigInt(blockNumber) : expect.stringMatching(/^(EntryNotInLog|ValueNotInState)$/),
      );
      accepted.push(expected);
    },
  );
  await fc.assert(property, { seed: 1, numRuns: 600 });
  expect(Math.min(accepted.filter(Boolean).length, accepted.filter((each) => !each).length)).toBeGreaterThan(
    150,
  );
});
