import { blockLog, newestRootIn, stateValues, type BlockLogEvent, type BlockSealed } from '@pawl/actors';
import { DamageError, pack, Space, under, withSnapshot } from '@pawl/journal';
import type { Store, View, Write } from '@pawl/journal';
import { fromHex, mustHold, sha256, toHex } from '@pawl/protocol';
import type { JournalEvent } from '@pawl/runtime';
import { checkTree, damagedTree, readManifest, SortedLeaves } from '@pawl/state-tree';
import type { ExpectedKeys } from './expected-keys';
import { REBUILD, type Problem } from './problem';

const FLUSH_WRITES = 4096;
const READ_AHEAD = 256;
/** Where the scratch store sorts the leaves. */
const LEAVES = Space.stateTree;

/**
 * Computes state roots again from the state that replay has come to. That takes a pass over every key, so it is done for
 * two blocks of a chain at most: that of its newest signed root, and that of its stored tree.
 */
export class StateRoots {
  /** By chain and block. Null until replay gets there. */
  private readonly roots = new Map<string, Map<number, string | null>>();

  constructor(
    private readonly view: View,
    private readonly expected: ExpectedKeys,
    private readonly scratch: Store,
  ) {}

  /** Call this only for a replay from genesis. No other knows every key. */
  async chooseBlocks(): Promise<void> {
    const { view } = this;
    for (const chain of view.streams.keys()) {
      const both = [await newestRootIn(view, chain), await readManifest(view, chain)];
      this.roots.set(chain, new Map(both.flatMap((each) => (each?.root ? [[each.block, null]] : []))));
    }
  }

  /** Call it once the event's own writes are expected. */
  async follow({ stream, event }: JournalEvent): Promise<void> {
    if (event.type !== 'BlockSealed') return;
    const [roots, { number }] = [this.roots.get(stream), (event as BlockSealed).block];
    if (roots?.has(number)) roots.set(number, await this.rootOfState(stream));
  }

  checkEvent({ stream, actor, event }: JournalEvent): void {
    if (actor !== blockLog.kind) return;
    const { stateRoot, frontier } = event as BlockLogEvent;
    const computed = this.roots.get(stream)?.get(frontier.size - 1);
    mustHold(
      !stateRoot || !computed || stateRoot === computed,
      `the state after block ${frontier.size - 1} has the root ${computed}, and not ${stateRoot}`,
    );
  }

  async wrongTree(chain: string): Promise<Problem | null> {
    const { view } = this;
    try {
      const manifest = await readManifest(view, chain);
      if (!manifest) return null;
      const [stored, signed] = [await checkTree(view, chain), await newestRootIn(view, chain)];
      const { block, root } = manifest;
      const others = [root, this.roots.get(chain)?.get(block), signed?.block === block && signed.root];
      // In the middle of a round, the tree is no block's state.
      if (root !== null && others.some((other) => other && other !== stored))
        throw damagedTree(chain, `is not the state after block ${block}`);
      return null;
    } catch (error) {
      if (!(error instanceof DamageError) || error.remedy !== REBUILD) throw error;
      return { kind: 'projection', offset: null, chain, problem: error.problem, remedy: REBUILD };
    }
  }

  private async rootOfState(chain: string): Promise<string> {
    const { scratch } = this;
    const nameAt = stateValues.key(chain).length;
    const writes: Write[] = [{ kind: 'deleteRange', ...under(LEAVES) }];
    await this.expected.eachValueHash(stateValues.under(chain), async (key, valueHash) => {
      writes.push({
        kind: 'put',
        key: pack(LEAVES, sha256(key.subarray(nameAt))),
        value: fromHex(valueHash),
      });
      if (writes.length >= FLUSH_WRITES) await scratch.commit(writes.splice(0));
    });
    await scratch.commit(writes);
    return withSnapshot(scratch, async (sorted) => {
      const leaves = new SortedLeaves();
      for await (const { key, value } of sorted.scan(under(LEAVES), { readAhead: READ_AHEAD }))
        leaves.add({ keyHash: toHex(key.subarray(LEAVES.length)), valueHash: toHex(value) });
      return leaves.root();
    });
  }
}
