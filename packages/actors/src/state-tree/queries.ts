import { PawlError, verifyStatePath, type Json, type StateProof } from '@pawl/protocol';
import { damagedTree, provePath } from '@pawl/state-tree';
import type { StateProofQueries } from '../api';
import { blockLog } from '../block-log/model';
import { readEntry } from '../block-log/projection';
import { blockLogOf } from '../block-log/queries';
import type { Core } from '../core';
import type { TreeMoment } from './trees';

type Unlogged = Omit<StateProof, 'logProof'>;

export function stateTreeQueries(core: Core, chain: string): StateProofQueries {
  const { trees } = core;
  const { tlogProof } = blockLogOf(core, chain);
  return {
    async stateProof(key) {
      if (typeof key !== 'string' || !key.isWellFormed())
        throw new PawlError('invalid', 'a key is a string without lone surrogates');
      const prove = (moment: TreeMoment): Promise<Unlogged | null> => proveIn(moment, chain, key);
      // Both are asked at one instant, since a round may end while one of them is being read.
      const [current, held] = await Promise.all([trees.read(chain, prove), trees.readHeld(chain, prove)]);
      const proof = current ?? held;
      if (!proof) throw await whyNoProof(core, chain);
      return { ...proof, logProof: await tlogProof(proof.block) };
    },
  };
}

/** Null unless the tree at this moment is that of the newest root in the block log. */
async function proveIn(
  { tree, view, states }: TreeMoment,
  chain: string,
  key: string,
): Promise<Unlogged | null> {
  const { newestRoot } = states.of(blockLog, chain);
  const manifest = await tree.manifest();
  if (!newestRoot || manifest?.block !== newestRoot.block || manifest.root !== newestRoot.root) return null;
  const { block, root: stateRoot } = newestRoot;
  const [{ json, ...path }, { blockHash }] = await Promise.all([
    provePath(tree, key),
    readEntry(view, chain, block),
  ]);
  try {
    verifyStatePath(key, json, path, stateRoot);
  } catch {
    throw damagedTree(chain, `does not lead to the root of block ${block}`);
  }
  return { key, value: JSON.parse(json ?? 'null') as Json, ...path, block, blockHash, stateRoot };
}

async function whyNoProof({ log, config, trees }: Core, chain: string): Promise<PawlError> {
  if (!Object.hasOwn(config.chains, chain))
    return new PawlError('not_found', `"${chain}" is followed, and has no state here`);
  if (!config.chains[chain]?.stateRoots)
    return new PawlError(
      'not_found',
      `"${chain}" keeps no state tree; set chains.${chain}.stateRoots to begin one`,
    );
  const manifest = await trees.read(chain, ({ tree }) => tree.manifest());
  if (manifest?.scan !== null) return new PawlError('not_yet', `the state tree of "${chain}" is being built`);
  const hasMissedItsEntry =
    manifest.root !== null && manifest.block < log.durable.of(blockLog, chain).frontier.size;
  const when = hasMissedItsEntry ? 'with the next block' : 'shortly';
  return new PawlError('not_yet', `"${chain}" has no state root to prove by yet; one comes ${when}`);
}
