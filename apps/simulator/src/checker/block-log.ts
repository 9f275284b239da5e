// The block log, and the proofs that end in it: what readers ask, and what each answer must be.
import type { BlocksLogged } from '@pawl/actors';
import type { Chain } from '@pawl/node';
import { PawlError } from '@pawl/protocol';
import { KEYS } from '../app';
import { base64OfHex, jcs, Tree } from './formats';
import type { Asking } from './questions';
import type { Shown } from './shown';

const ENTRIES_PER_TILE = 256;

/** Every signed root must be the root of that block's state. */
export function showLogged(shown: Shown, { frontier, stateRoot, checkpoint }: BlocksLogged): void {
  const block = frontier.size - 1;
  if (stateRoot !== null)
    shown.expect(
      'Results are final',
      `the state root of block ${block}`,
      stateRoot,
      (h) => h.stateTree(block).root,
    );
  showCheckpoint(shown, checkpoint);
}

function showCheckpoint(shown: Shown, note: string): number {
  const size = Number(note.split('\n')[1]);
  const what = `the block log's checkpoint of size ${size}`;
  if (shown.pin('Checkable', what, note))
    shown.expect('Checkable', what, note, (h) => h.blockLogCheckpoint(size));
  return size;
}

function showLogProof(shown: Shown, block: number, text: string): void {
  const split = text.indexOf('\n\n');
  const size = showCheckpoint(shown, text.slice(split + 2));
  shown.expect('Checkable', `the proof of block ${block} in ${size}`, text.slice(0, split), (h) =>
    [
      'c2sp.org/tlog-proof@v1',
      `index ${block}`,
      ...h.blockLog().inclusion(block, 0, size).map(base64OfHex),
    ].join('\n'),
  );
}

/** All entries, in hex. Each follows its length in two bytes. */
export async function readBlockLog(chain: Chain, shown: Shown): Promise<string[]> {
  const size = showCheckpoint(shown, await chain.blockLogCheckpoint());
  const entries: string[] = [];
  for (let index = 0; entries.length < size; index++) {
    const width = Math.min(ENTRIES_PER_TILE, size - entries.length);
    const bundle = Buffer.from(await chain.blockLogTile({ level: 'entries', index, width }));
    for (let at = 0, end; at < bundle.length; at = end)
      entries.push(bundle.toString('hex', at + 2, (end = at + 2 + bundle.readUInt16BE(at))));
  }
  shown.expect('Checkable', 'the whole block log', entries, (h) => h.blockLogEntries);
  return entries;
}

/** Null if the chain has no such proof, or none yet. */
function ifProvable<T>(answer: Promise<T>): Promise<T | null> {
  return answer.catch((error: unknown) => {
    if (error instanceof PawlError && ['not_found', 'not_yet'].includes(error.code)) return null;
    throw error;
  });
}

/** False if the node had no proof to give. */
export async function askStateProof({ chain, shown, random }: Asking): Promise<boolean> {
  const proof = await ifProvable(chain.stateProof(random.pick([...KEYS, 'last', 'version'])));
  if (!proof) return false;
  const { logProof, ...given } = proof;
  const { key, block } = given;
  showLogProof(shown, block, logProof);
  shown.expect('Results are final', `the proof of "${key}" after block ${block}`, given, (h) => {
    const tree = h.stateTree(block);
    return { key, ...tree.path(key), block, blockHash: h.blocks[block]?.header.hash, stateRoot: tree.root };
  });
  return true;
}

export async function askReceiptProof({ chain, shown, random, before }: Asking): Promise<void> {
  const [id, index = 0] = random.pick([...shown.indexes].filter(([, each]) => each < before.sealed)) ?? [];
  const proof = id === undefined ? null : await ifProvable(chain.receiptProof(id));
  if (!proof) return;
  const { number, start } = proof.block;
  shown.block(proof.block);
  showLogProof(shown, number, proof.logProof);
  const given = [shown.receipt(proof.receipt), proof.hashes, proof.block.hash + (proof.stateRoot ?? '')];
  shown.expect('Results are final', `the proof of receipt ${index}`, given, ({ blocks, blockLogEntries }) => {
    const receipts = blocks[number]?.receipts ?? [];
    const tree = new Tree(receipts.map((receipt) => Buffer.from(jcs(receipt)).toString('hex')));
    return [
      receipts[index - start],
      tree.inclusion(index - start, 0, receipts.length),
      blockLogEntries[number],
    ];
  });
}
