// On a mirror, the block log takes the operator's entries. It stores one once its block is stored and its root is checked.
import {
  appendLeaves,
  decodeBlockLogEntry,
  entryHashes,
  fromHex,
  rootAt,
  rootOf,
  toHex,
} from '@pawl/protocol';
import { verifyConsistency, type BlockLogEntry, type Frontier, type LoggedEntries } from '@pawl/protocol';
import { signedBlocks } from '../block-producer/projection';
import { lastSealed } from '../block-producer/queries';
import type { Copier, Step } from '../mirror/copying-machine';
import { fork, forkedLog } from '../mirror/forks';
import type { Mirroring } from '../mirror/mirroring';
import { Misbehaviour } from '../mirror/misbehaviour';
import type { MirrorHost } from '../mirror/ports';
import type { SignedTree } from '../mirror/source';
import type { Source } from '../mirror/sources';
import { EntriesCopied, type BlockLogEvent } from './events';
import type { BlockLogState } from './model';
import { storedBlockLog } from './projection';

const MAX_ENTRIES = 1024;
/**
 * Within this many blocks of a checkpoint, a mirror waits for them all before it stores an entry. Should the operator
 * then vanish, the mirror holds no entry that it cannot hand on to whichever mirror takes over.
 */
const NEAR_BLOCKS = 16;

/** Entries that `tree` vouches for. `hashes` lead from the last of them to its root. */
interface Page {
  readonly start: number;
  readonly entries: readonly Uint8Array[];
  readonly hashes: readonly string[];
  readonly tree: SignedTree;
}

export function copyEntries(host: MirrorHost, mirroring: Mirroring): Copier<BlockLogState, BlockLogEvent> {
  const { chain, log } = host;
  const { sources, root } = mirroring;
  let page: Page | null = null;
  /** On a busy chain the newest checkpoint is always ahead of the blocks, so an older one is kept in mind. */
  let goal: SignedTree | null = null;
  /** The source that was asked last, if it failed. Its checkpoint may be of a history that was lost with its operator. */
  let suspect: Source | null = null;

  const isInHand = ({ frontier: { size }, signedSize }: BlockLogState): boolean =>
    page !== null &&
    page.start <= size &&
    (size < page.start + page.entries.length || (size === page.tree.size && signedSize < size));

  /** The checkpoint to copy toward, and how far that can be done now. */
  function aim({ frontier: { size }, signedSize }: BlockLogState): { tree: SignedTree; end: number } | null {
    const held = lastSealed(log.durable, chain) + 1;
    const treesOf = (some: readonly Source[]): SignedTree[] =>
      [goal, ...some.map(({ blockLog }) => blockLog)]
        .filter((tree): tree is SignedTree => tree !== null && tree.size > signedSize && tree.size >= size)
        .filter((tree) => sources.all.some(hasAll(tree)))
        .sort((a, b) => a.size - b.size);
    const preferred = treesOf(sources.all.filter((source) => source !== suspect));
    const trees = preferred.length > 0 ? preferred : treesOf(sources.all);
    // A goal that the blocks have reached stays until it is stored, since `readiness` aims before `step` does.
    goal = trees.findLast((tree) => tree.size <= held) ?? trees[0] ?? null;
    if (!goal) return null;
    const isFar = goal.size - held > NEAR_BLOCKS && held > size;
    return goal.size <= held || isFar
      ? { tree: goal, end: Math.min(goal.size, held, size + MAX_ENTRIES) }
      : null;
  }

  async function fetch(source: Source, state: BlockLogState, tree: SignedTree, end: number): Promise<Page> {
    const start = state.frontier.size;
    const [entries, hashes] = await Promise.all([
      source.api.entries(start, end),
      source.api.consistency('blocks', end, tree.size),
    ]);
    try {
      verifyConsistency({ size: end, root: rootOf(grown(state.frontier, entries)) }, tree, hashes);
    } catch (error) {
      await lookForFork(source, state);
      throw error;
    }
    const fetched = { start, entries, hashes, tree };
    const blocks = await log.read((view) => signedBlocks.getRange(view, chain, start, entries.length));
    const at = entries.findIndex((entry, i) => decodeBlockLogEntry(entry).blockHash !== blocks[i]?.hash);
    const block = blocks[at];
    if (!block) return fetched;
    const logged = proofFrom(fetched, grown(state.frontier, entries.slice(0, at)));
    const rival = { log: 'blocks', size: tree.size } as const;
    throw fork(`the block log has another block ${block.number}`, { kind: 'entry', block, logged }, rival);
  }

  /** Entries that do not lead to a checkpoint are either a source's lie, or part of a log that began otherwise. */
  async function lookForFork(
    { api, blockLog: theirs }: Source,
    { checkpoint, signedSize }: BlockLogState,
  ): Promise<void> {
    if (checkpoint === null || !theirs || theirs.size < signedSize) return;
    // The step before may still be on its way to the disk.
    await log.journal.settled();
    const own = await log.read((view) => rootAt(signedSize, storedBlockLog.tileReader(view, chain)));
    const prefixRoot = await rootAt(signedSize, api.blockLogTiles);
    if (prefixRoot === own) return;
    const hashes = await api.consistency('blocks', signedSize, theirs.size);
    verifyConsistency({ size: signedSize, root: prefixRoot }, theirs, hashes);
    const exhibit = { smaller: checkpoint, larger: theirs.checkpoint, prefixRoot, hashes };
    throw forkedLog({ log: 'blocks', size: theirs.size }, signedSize, exhibit);
  }

  /** Up to and with the next entry that has a root. */
  function storeNext({ frontier }: BlockLogState, inHand: Page): Step<BlockLogEvent> {
    const rest = inHand.entries.slice(frontier.size - inHand.start);
    const taken = rest.slice(
      0,
      rest.findIndex((entry) => decodeBlockLogEntry(entry).stateRoot) + 1 || undefined,
    );
    const entries: BlockLogEntry[] = taken.map(decodeBlockLogEntry);
    const [block, stateRoot] = [frontier.size + taken.length - 1, entries.at(-1)?.stateRoot ?? null];
    if (stateRoot !== null && root.computed?.block !== block) {
      root.wanted = block;
      mirroring.changed();
      return {};
    }
    if (stateRoot !== null && root.computed?.root !== stateRoot) {
      throw new Misbehaviour(
        `the operator gives block ${block} the state root ${stateRoot}, and its diffs give ${root.computed?.root}`,
        { kind: 'root', logged: proofFrom(inHand, grown(frontier, taken.slice(0, -1))) },
      );
    }
    const copied = EntriesCopied.make({
      start: frontier.size,
      blockHashes: fromHex(entries.map(({ blockHash }) => blockHash).join('')),
      stateRoot,
      checkpoint: block + 1 === inHand.tree.size ? inHand.tree.checkpoint : null,
      ...appendLeaves(frontier, entryHashes(taken)),
    });
    return { events: [copied] };
  }

  return {
    readiness(state) {
      if (isInHand(state))
        return root.wanted === null || root.wanted === root.computed?.block ? 'ready' : 'idle';
      const { tree } = aim(state) ?? {};
      return tree ? sources.readiness('entries', hasAll(tree)) : 'idle';
    },
    async step(state) {
      if (!isInHand(state)) {
        const { tree, end = 0 } = aim(state) ?? {};
        if (!tree) return {};
        page = await sources.use('entries', hasAll(tree), (source) => {
          suspect = source;
          return fetch(source, state, tree, end);
        });
        if (page) suspect = null;
        else goal = null;
      }
      return page ? storeNext(state, page) : {};
    },
  };
}

const hasAll =
  ({ size }: SignedTree) =>
  ({ blockLog }: Source): boolean =>
    blockLog !== null && blockLog.size >= size;

const grown = (frontier: Frontier, entries: readonly Uint8Array[]): Frontier =>
  appendLeaves(frontier, entryHashes(entries)).frontier;

/** Proves the entry that follows this frontier. */
function proofFrom({ start, entries, hashes, tree }: Page, frontier: Frontier): LoggedEntries {
  return {
    frontier,
    entries: entries.slice(frontier.size - start).map(toHex),
    hashes,
    checkpoint: tree.checkpoint,
  };
}
