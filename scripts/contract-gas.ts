// Prints the gas figures of docs/contract.md. Run `npm run build` first.
import {
  consistencyProof,
  entryHashes,
  fromHex,
  HASH_BYTES,
  inclusionProofIn,
  rootOfLeaves,
} from '@pawl/protocol';
import {
  goesRight,
  sha256Hex,
  stateLeafHash,
  stateParentHash,
  TILE_WIDTH,
  toHex,
  toUtf8,
} from '@pawl/protocol';
import type { ReadTile } from '@pawl/protocol';
import { startAnvil } from '../test/support/anvil';
import { runCleanups } from '../test/support/cleanup';
import { deployContract, type Mined } from '../test/support/contract';

const CASES = [
  { blocks: 1000, depth: 10 },
  { blocks: 1_000_000, depth: 20 },
];
/** A block a second, and a post every 45 s. */
const BLOCKS_A_POST = 45;
const [KEY, VALUE] = ['withdrawal/7', `{"amount":"1000000000000000000","to":"0x${'5a'.repeat(20)}"}`];

const hex = (digits: string): string => `0x${digits}`;

/** Gas depends on the length of a path, and not on the other keys, so its siblings are arbitrary hashes. */
function statePath(depth: number): { siblings: string[]; root: string } {
  const keyHash = sha256Hex(KEY);
  const siblings = Array.from({ length: depth }, (_, i) => sha256Hex(`sibling ${i}`));
  const root = siblings.reduce(
    (node, sibling, i) =>
      goesRight(keyHash, depth - 1 - i) ? stateParentHash(sibling, node) : stateParentHash(node, sibling),
    stateLeafHash({ keyHash, valueHash: sha256Hex(VALUE) }),
  );
  return { siblings, root };
}

function report(what: string, { status, gasUsed }: Mined): void {
  if (status !== '0x1') throw new Error(`${what} reverted`);
  console.log(`${what}: ${Number(gasUsed).toLocaleString('en')} gas`);
}

try {
  const anvil = await startAnvil();
  console.log(await anvil.rpc('web3_clientVersion'));
  for (const { blocks, depth } of CASES) {
    const contract = await deployContract(anvil);
    const { gasUsed } = await anvil.rpc<Mined>('eth_getBlockByNumber', 'latest', false);
    console.log(`Creation: ${Number(gasUsed).toLocaleString('en')} gas`);

    const { siblings, root } = statePath(depth);
    const entryOf = (block: number): string => sha256Hex(`block ${block}`) + root;
    const leaves = entryHashes(Array.from({ length: blocks }, (_, block) => fromHex(entryOf(block))));
    const rootOf = (start: number, end: number): string =>
      rootOfLeaves(leaves.subarray(start * HASH_BYTES, end * HASH_BYTES));
    const readTile: ReadTile = async (level, index, width) => {
      const span = TILE_WIDTH ** level;
      const starts = Array.from({ length: width }, (_, i) => (index * TILE_WIDTH + i) * span);
      return fromHex(starts.map((start) => rootOf(start, start + span)).join(''));
    };
    const from = blocks - BLOCKS_A_POST;
    report('The first post', await contract.send('post', [from, hex(rootOf(0, from)), []]));
    const extension = (await consistencyProof(from, blocks, readTile)).map(hex);
    report(
      `A post at ${blocks} blocks, with ${extension.length} hashes`,
      await contract.send('post', [blocks, hex(rootOf(0, blocks)), extension]),
    );

    // An old block has the longest path.
    const logHashes = inclusionProofIn(leaves, 1).map(hex);
    const proof = {
      siblings: siblings.map(hex),
      blockNumber: 1,
      entry: hex(entryOf(1)),
      logSize: blocks,
      logHashes,
    };
    report(
      `verifyState with ${depth} siblings and ${logHashes.length} log hashes`,
      await contract.send('verifyState', [...[KEY, VALUE].map((text) => hex(toHex(toUtf8(text)))), proof]),
    );
  }
} finally {
  await runCleanups();
}
