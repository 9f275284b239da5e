import { PawlError, verifyStatePath, type Json, type StateProof } from '@pawl/protocol';
import { damagedTree, provePath } from '@pawl/state-tree';
import type { StateProofQueries } from '../api';
import { blockLog, loggedTo, type BlockRoot } from '../block-log/model';
import { readEntry } from '../block-log/projection';
import { blockLogOf } from '../block-log/queries';
import { blockProducer } from '../block-producer/model';
import type { Core } from '../core';
import type { TreeMoment } from './trees';

type Unlogged = Omit<StateProof, 'logProof'>;

export interface StateTreeQueries extends StateProofQueries {
  /** The newest that the block log has. */
  newestRoot(): BlockRoot | null;
}

export function stateTreeQueries(core: Core, chain: string): StateTreeQueries {
  const { trees } = core;
  const { tlogProof } = blockLogOf(core, chain);
  return {
    newestRoot: () => core.log.durable.of(blockLog, chain).newestRoot,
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

/** Null unless the block log has this tree's root. A follower's tree is often a round behind the newest root there. */
async function proveIn(
  { tree, view, states }: TreeMoment,
  chain: string,
  key: string,
): Promise<Unlogged | null> {
  const { block, root: stateRoot } = (await tree.manifest()) ?? { block: -1, root: null };
  if (stateRoot === null || block >= loggedTo(states, chain)) return null;
  const [{ json, ...path }, entry] = await Promise.all([provePath(tree, key), readEntry(view, chain, block)]);
  if (entry.stateRoot !== stateRoot) return null;
  try {
    verifyStatePath(key, json, path, stateRoot);
  } catch {
    throw damagedTree(chain, `does not lead to the root of block ${block}`);
  }
  return {
    key,
    value: JSON.parse(json ?? 'null') as Json,
    ...path,
    block,
    blockHash: entry.blockHash,
    stateRoot,
  };
}

async function whyNoProof({ log, config, trees }: Core, chain: string): Promise<PawlError> {
  if (!Object.hasOwn(config.chains, chain))
    return new PawlError('not_found', `"${chain}" is followed, and has no state here`);
  const { app, latest } = log.durable.of(blockProducer, chain);
  const { stateRoots, mirror } = config.chains[chain] ?? {};
  if (mirror && !log.durable.of(blockLog, chain).newestRoot)
    return new PawlError(
      'not_yet',
      `"${chain}" cannot prove its state yet: this mirror has copied no state root`,
    );
  if (!stateRoots && !mirror) {
    const advice = app
      ? `; set chains.${chain}.stateRoots to begin one`
      : ', and has no state, since it runs no app';
    return new PawlError('not_found', `"${chain}" keeps no state tree${advice}`);
  }
  const manifest = await trees.read(chain, ({ tree }) => tree.manifest());
  const logged = loggedTo(log.durable, chain);
  const notYet = (reason: string): PawlError =>
    new PawlError('not_yet', `"${chain}" cannot prove its state yet: ${reason}`);
  if (manifest?.scan !== null) return notYet('its state tree is being built');
  if (logged === 0) return notYet("its block log has not begun; the leader's status says why");
  if (manifest.block === latest?.number && manifest.block < logged && manifest.root !== null)
    return notYet('its last block has no state root, and the next block will get one');
  return notYet('its state tree or its block log is catching up');
}
