import { blockLogActor } from '../block-log/actor';
import { BlocksLogged } from '../block-log/events';
import { blockLog, loggedTo } from '../block-log/model';
import type { RootOffer } from '../block-log/sign';
import { BlockSealed } from '../block-producer/events';
import { lastSealed } from '../block-producer/queries';
import { defineActor, type ChainHost, type FollowerHost, type Running, type Spawn } from '../definition';
import { TreeKeeper, type Target } from './keeper';
import { stateTreeMachine } from './machine';
import { stateTree } from './model';
import { stateTreeQueries } from './queries';

interface Settings {
  readonly stateRoots: { readonly everyMs: number } | null;
}

/** What differs between a leader's tree and a follower's. */
interface Role {
  /** A follower keeps no pace of its own, since its leader's roots set one. */
  readonly setsPace: boolean;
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
    const { chain, log, peer } = host;
    return keepTree(host, spawn, {
      setsPace: true,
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
      setsPace: false,
      target: () => host.log.durable.of(blockLog, host.chain).newestRoot,
      offer: () => undefined,
    }),

  queries: stateTreeQueries,
});

function keepTree(host: FollowerHost<Settings>, spawn: Spawn<typeof stateTreeMachine>, role: Role): Running {
  const { chain, settings, log, clock, logger, trees } = host;
  const tree = trees.of(chain);
  if (!settings.stateRoots) return { ready: tree.remove() };

  let isStalled = false;
  spawn({
    ports: {
      everyMs: role.setsPace ? settings.stateRoots.everyMs : 0,
      tree: new TreeKeeper(host, chain),
      target: role.target,
      loggedTo: () => loggedTo(log.durable, chain),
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
  /** A restart needs the diffs after the saved tree. */
  function cursor(): number {
    if (isStalled) return Infinity;
    // Block 0 has no transactions, so only a cursor below zero keeps its writes.
    return tree.saved && tree.saved.block >= 0 ? tree.saved.end : -1;
  }
  return { cursor };
}
