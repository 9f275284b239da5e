import { blockLogActor } from '../block-log/actor';
import { BlocksLogged } from '../block-log/events';
import { blockLog, enteredTo } from '../block-log/model';
import type { RootOffer } from '../block-log/sign';
import { BlockSealed } from '../block-producer/events';
import { lastSealed } from '../block-producer/queries';
import { defineActor, type ChainHost, type FollowerHost, type Running, type Spawn } from '../definition';
import { mirroringOf } from '../mirror/actor';
import type { MirrorHost } from '../mirror/ports';
import { TreeKeeper, type Target } from './keeper';
import { stateTreeMachine } from './machine';
import { stateTree } from './model';
import { restAfter } from './pacing';
import { stateTreeQueries } from './queries';

interface Settings {
  readonly stateRoots: { readonly everyMs: number } | null;
  readonly mirror: object | null;
}

/** What differs between the trees of a leader, a follower and a mirror. */
interface Role {
  restMs(roundMs: number): number;
  /** Is given the means to wake the tree, for a change of `target` that no event brings. */
  onChange?(wake: () => void): void;
  target(): Target | null;
  offer(offer: RootOffer): void;
}

const REST_MS = 20;
const advanced = { type: 'advanced' } as const;

export const stateTreeActor = defineActor({
  model: stateTree,
  machine: stateTreeMachine,
  scope: 'sequenced chain',
  wakeOn: [
    { label: 'sealed', events: [BlockSealed], nudge: advanced },
    { label: 'logged', events: [BlocksLogged], nudge: advanced },
  ],

  start(host: ChainHost<Settings>, spawn): Running {
    const { chain, settings, log, peer } = host;
    return keepTree(host, spawn, {
      restMs: (roundMs) => restAfter(roundMs, settings.stateRoots?.everyMs ?? 0),
      target() {
        const [block, { newestRoot }] = [lastSealed(log.durable, chain), log.durable.of(blockLog, chain)];
        return newestRoot?.block === block ? newestRoot : block < 0 ? null : { block, root: null };
      },
      offer: (offer) => peer(blockLogActor, chain).offer(offer),
    });
  },

  /** A follower computes the roots that its leader has logged, so that it can serve proofs, and is ready to take over. */
  follow: (host: FollowerHost<Settings>, spawn): Running =>
    keepTree(host, spawn, {
      // Its leader's roots set the pace.
      restMs: (roundMs) => restAfter(roundMs, 0),
      target: () => host.log.durable.of(blockLog, host.chain).newestRoot,
      offer: () => undefined,
    }),

  mirror: { start: checkRoots },
  queries: stateTreeQueries,
});

/** A mirror computes each root that its block log asks for. What is checked may be pruned, so the tree holds no cursor. */
function checkRoots(host: MirrorHost<Settings>, spawn: Spawn<typeof stateTreeMachine>): Running {
  const mirroring = mirroringOf(host);
  const { root } = mirroring;
  keepTree(host, spawn, {
    restMs: () => 0,
    onChange: (wake) => mirroring.onChange(wake),
    target: () =>
      root.wanted === null
        ? host.log.durable.of(blockLog, host.chain).newestRoot
        : { block: root.wanted, root: null, isRequired: true },
    offer({ newest }) {
      if (newest === null || newest.block === root.computed?.block) return;
      root.computed = newest;
      mirroring.changed();
    },
  });
  return {};
}

function keepTree(host: FollowerHost<Settings>, spawn: Spawn<typeof stateTreeMachine>, role: Role): Running {
  const { chain, settings, log, clock, logger, trees } = host;
  const tree = trees.of(chain);
  if (!settings.stateRoots && !settings.mirror) return { ready: tree.remove() };

  let isStalled = false;
  const actor = spawn({
    ports: {
      restMs: role.restMs,
      tree: new TreeKeeper(host, chain, settings.mirror !== null),
      target: role.target,
      loggedTo: () => enteredTo(log.durable, chain),
      holdForProofs: (signal) => trees.hold(chain, signal),
      isSaved: () => tree.saved === tree.manifest,
      save: (signal) => tree.save(signal),
      offer(offer) {
        isStalled = offer === null;
        role.offer(offer ?? { reserved: null, newest: null });
      },
      onTrouble: (trouble) => logger.warn('The state tree is in trouble', { chain, trouble }),
      monotonic: () => clock.monotonic(),
    },
    lag: () => Math.max(0, (role.target()?.block ?? -1) - (tree.manifest?.block ?? -1)),
    restMs: REST_MS,
  });
  role.onChange?.(() => actor.nudge(advanced));
  /** A restart needs the diffs after the saved tree. */
  function cursor(): number {
    if (isStalled) return Infinity;
    // Block 0 has no transactions, so only a cursor below zero keeps its writes.
    return tree.saved && tree.saved.block >= 0 ? tree.saved.end : -1;
  }
  return { cursor };
}
