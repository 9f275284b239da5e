import { deepStrictEqual } from 'node:assert';
import { Catalog, States, type Reader, type View, type Write } from '@pawl/runtime';
import { executingLog, FakeEvm } from '../../../../test/support/fake-evm';
import { hashPayload, MessageWorld } from '../../../../test/support/message-world';
import type { EvmBlock, HeadTrackerEvent } from './events';
import { LEVELS } from './levels';
import { headTracker, positionOf, type TrackedChain } from './model';
import { add, type Addition, type Revision } from './observations';
import { step } from './step';

/** The head-tracker's decisions, model and projections, on tables in memory. */
class Tracker {
  state = headTracker.initial;
  rowsRead = 0;
  private readonly rows = new Map<string, Buffer>();
  private readonly reader: Reader = {
    getMany: async (keys) => (
      (this.rowsRead += keys.length),
      keys.map((key) => this.rows.get(hex(key)) ?? null)
    ),
    scan: (range) => this.scan(hex(range.start), hex(range.end)),
  };

  add(chain: string, addition: Addition) {
    this.apply(add(this.state, chain, addition));
  }

  /** One commit. */
  async step(report: { chain: string; revision: Revision } | null = null) {
    const ports = {
      sequenced: () => [],
      keccak256: async (payload: string) => hashPayload(payload),
      settled: async () => undefined,
      read: <T>(use: (view: View, states: States) => Promise<T>) =>
        use(this.reader as View, new States(new Catalog([]))),
    };
    const moves = await step({ state: this.state, ports, followedDue: true, report });
    this.apply(moves.events);
    return moves;
  }

  private apply(events: readonly HeadTrackerEvent[]) {
    for (const event of events) {
      const before = this.state;
      this.state = headTracker.evolve(before, event);
      headTracker
        .project?.(event, { stream: event.chain, offset: 0, before, after: this.state })
        .forEach((write) => this.write(write));
    }
  }

  private write(write: Write) {
    if (write.kind === 'put') this.rows.set(hex(write.key), Buffer.from(write.value));
    else if (write.kind === 'deleteRange')
      for (const key of this.keys(hex(write.start), hex(write.end))) this.rows.delete(key);
    else throw new Error(`unexpected ${write.kind}`);
  }

  private keys(start: string, end: string) {
    return [...this.rows.keys()].filter((key) => key >= start && key < end).sort();
  }

  private async *scan(start: string, end: string) {
    for (const key of this.keys(start, end)) {
      this.rowsRead++;
      yield { key: Buffer.from(key, 'hex'), value: this.rows.get(key) as Buffer };
    }
  }
}

const hex = (bytes: Uint8Array) => Buffer.from(bytes).toString('hex');
const nth = <T>(items: readonly T[], i: number) => items[i] as T;
const nameOf = (chain: FakeEvm) => String(chain.id);
const at = (blocks: readonly EvmBlock[], number: number) => positionOf(nth(blocks, number));

function anchored(chains: readonly FakeEvm[]) {
  const tracker = new Tracker();
  for (const chain of chains)
    tracker.add(nameOf(chain), { kind: 'anchor', chainId: chain.id, block: chain.tip });
  return tracker;
}

test('on random message graphs with rewinds, the heads equal those from scratch at every step', async () => {
  const seen = new Map<string, number>();
  const note = (what: string) => seen.set(what, (seen.get(what) ?? 0) + 1);

  for (let seed = 0; seed < 20; seed++) {
    const world = new MessageWorld(seed);
    const { chains } = world;
    const tracker = anchored(chains);

    for (let turn = 0; turn < 120; turn++) {
      if (world.below(3) === 0) world.mineRound();
      const i = world.below(chains.length);
      const chain = nth(chains, i);
      const before = tracker.state.chains;
      const { local, cross, blocked } = nth(before, i);
      const between = (low: number, high: number) => low + world.below(high - low + 1);

      let revision: Revision | null = null;
      const roll = world.below(20);
      // A chain that is stuck mostly reorganises, or nothing more would happen on it.
      const stuck = blocked?.level === 'unsafe' && (roll === 1 || !/^(future|waiting)/.test(blocked.reason));
      if (roll === 0 || (stuck && roll < 12)) {
        const to = Math.max(
          local.finalized.number,
          roll === 0 ? local.unsafe.number - 1 - world.below(4) : cross.unsafe.number,
        );
        chain.rewindTo(to);
        revision = { kind: 'rewind', to: at(chain.blocks, to) };
      } else if (roll < 9) {
        const safe = between(local.finalized.number, local.unsafe.number);
        const finalized = between(
          local.finalized.number,
          Math.max(local.finalized.number, Math.min(safe, cross.unsafe.number - 1)),
        );
        revision = { kind: 'tags', safe: at(chain.blocks, safe), finalized: at(chain.blocks, finalized) };
      } else {
        const next = local.unsafe.number + 1;
        tracker.add(nameOf(chain), {
          kind: 'blocks',
          blocks: chain.blocks.slice(next, next + between(1, 4)),
        });
      }
      let moves = await tracker.step(revision && { chain: nameOf(chain), revision });
      while (moves.unfetched.length > 0) {
        note('a source before the anchor');
        for (const { chain: name, block } of moves.unfetched)
          tracker.add(name, {
            kind: 'source',
            block: nth(nth(chains, chains.map(nameOf).indexOf(name)).blocks, block),
          });
        moves = await tracker.step();
      }

      const after = tracker.state.chains;
      for (const level of LEVELS) {
        const expected = world.crossHeads(
          chains,
          after.map((each) => each.local[level].number),
        );
        // Not `expect`, which is too slow to call this often.
        deepStrictEqual(
          { seed, turn, level, heads: after.map((each) => each.cross[level]) },
          { seed, turn, level, heads: expected.map((number, j) => at(nth(chains, j).blocks, number)) },
        );
        const others = (holds: (now: number, was: number) => boolean) =>
          after.some(
            (each, j) => j !== i && holds(each.cross[level].number, nth(before, j).cross[level].number),
          );
        if (others((now, was) => now < was)) note(`a cascade at ${level}`);
        if (others((now, was) => now > was)) note(`a release at ${level}`);
      }
      after.forEach(expectBlockedToSayWhere);
      for (const each of after) if (each.blocked) note(nth(each.blocked.reason.split(':'), 0));
      deepStrictEqual((await tracker.step()).events, []);
    }
  }

  // The worlds must have been interesting.
  const cascades = [
    'a cascade at unsafe',
    'a cascade at safe',
    'a source before the anchor',
    ...LEVELS.map((level) => `a release at ${level}`),
  ];
  const flaws = ['waiting', 'future', 'unknown_chain', 'conflict', 'invalid', 'expired', 'cycle'];
  expect([...cascades, ...flaws].filter((what) => (seen.get(what) ?? 0) < 5)).toEqual([]);
});

function expectBlockedToSayWhere({ local, cross, blocked }: TrackedChain) {
  const level = LEVELS.find((each) => cross[each].number < local[each].number);
  deepStrictEqual(blocked && [blocked.level, blocked.block], level ? [level, cross[level].number + 1] : null);
}

describe('with two chains that each execute the last block of the other', () => {
  const SOURCE = { origin: `0x${'ab'.repeat(20)}`, topics: [], data: '0x' };

  function pingPong() {
    const chains = [new FakeEvm(901), new FakeEvm(902)];
    for (const chain of chains) chain.mine([SOURCE]);
    const tracker = anchored(chains);
    function mine(count: number) {
      for (let i = 0; i < count; i++) {
        const { number: block, timestamp } = nth(chains, 0).tip;
        for (const chain of chains) {
          const claim = {
            origin: SOURCE.origin,
            block,
            logIndex: 0,
            timestamp,
            chainId: 1803 - chain.id,
            payloadHash: hashPayload('0x'),
          };
          tracker.add(nameOf(chain), { kind: 'blocks', blocks: [chain.mine([SOURCE, executingLog(claim)])] });
        }
      }
    }
    async function finalizeAllBut(count: number) {
      for (const { id, blocks, tip } of chains) {
        const head = at(blocks, tip.number - count);
        let moves = await tracker.step({
          chain: String(id),
          revision: { kind: 'tags', safe: head, finalized: head },
        });
        while (moves.unfinished) moves = await tracker.step();
      }
    }
    return { chains, tracker, mine, finalizeAllBut };
  }

  test('a backlog is worked off in bounded steps', async () => {
    const { tracker, mine } = pingPong();
    mine(400);
    expect((await tracker.step()).unfinished).toBe(true);
    expect(nth(tracker.state.chains, 0).cross.unsafe.number).toBeLessThan(401);
    expect((await tracker.step()).unfinished).toBe(false);
    expect(tracker.state.chains.map(({ cross }) => cross.unsafe.number)).toEqual([401, 401]);
  });

  test('a new block and a rewind read as many rows after a long history as after a short one', async () => {
    async function rowsAfter(history: number) {
      const { chains, tracker, mine, finalizeAllBut } = pingPong();
      mine(history);
      await finalizeAllBut(8);
      tracker.rowsRead = 0;
      mine(1);
      await finalizeAllBut(8);
      await tracker.step({
        chain: '901',
        revision: { kind: 'rewind', to: at(nth(chains, 0).blocks, history - 2) },
      });
      expect(tracker.state.chains.map(({ cross }) => cross.unsafe.number - history)).toEqual([-2, -1]);
      return tracker.rowsRead;
    }
    expect(await rowsAfter(300)).toBe(await rowsAfter(20));
  });
});
