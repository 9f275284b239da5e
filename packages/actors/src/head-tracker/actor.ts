import { ConfigError } from '@pawl/protocol';
import { BlockSealed } from '../block-producer/events';
import { chainMonitor } from '../chain-monitor/model';
import type { Core } from '../core';
import { defineActor, type Host } from '../definition';
import { sequencer } from '../sequencer/model';
import { BlocksSettled } from '../settler/events';
import { BlockObserved, ChainAnchored, ChainRewound, SourceFetched } from './events';
import { headTrackerMachine } from './machine';
import { headTracker, trackedIn } from './model';
import type { Addition, Revision } from './observations';
import { headQueries, settledEnds } from './queries';

const moved = { type: 'moved' } as const;

export const headTrackerActor = defineActor({
  model: headTracker,
  machine: headTrackerMachine,
  scope: 'node',
  wakeOn: [
    { label: 'sealed', events: [BlockSealed], nudge: moved },
    { label: 'settled', events: [BlocksSettled], nudge: moved },
  ],
  askedBy: [
    {
      sender: chainMonitor,
      label: 'observed',
      events: [ChainAnchored, BlockObserved, SourceFetched, ChainRewound],
    },
  ],
  // What is not final may yet be undone, so it stays at hand.
  cursor(states, chain) {
    const tracked = trackedIn(states, chain);
    return tracked?.followed ? tracked.local.finalized.number + 1 : settledEnds(states, chain).finalized;
  },
  checkConfig: refuseChangedChains,

  start({ config, log, watcher, oldBlocks, keccak256 }: Host, spawn) {
    let sequenced = Object.keys(config.chains);
    const actor = spawn({
      ports: {
        sequenced: () => sequenced,
        keccak256,
        read: (use) => log.read(use),
        settled: () => log.journal.settled(),
        // Until it comes, `blocked` says so and the head-tracker asks again.
        wantSource: (chain, block) => void oldBlocks.ensure(chain, block).catch(() => undefined),
      },
    });
    const hasHeads = (chain: string): Promise<boolean> =>
      watcher.until(chain, (states) => trackedIn(states, chain) !== null);
    const allHaveHeads = (chains: readonly string[]): Promise<unknown> =>
      Promise.all(chains.filter((chain) => !config.chains[chain]?.mirror).map(hasHeads));
    // A monitor has one report on its way at a time, so reports need no room in the mailbox.
    const control = { control: true };
    return {
      ready: allHaveHeads(sequenced),
      reconfigure() {
        const added = Object.keys(config.chains).filter((chain) => !sequenced.includes(chain));
        sequenced = Object.keys(config.chains);
        actor.nudge(moved);
        return allHaveHeads(added);
      },
      add: (chain: string, addition: Addition) =>
        actor.ask<null>((reply) => ({ type: 'add', chain, addition, reply }), control),
      revise: (chain: string, revision: Revision) =>
        actor.ask<null>((reply) => ({ type: 'revise', chain, revision, reply }), control),
    };
  },

  queries: headQueries,
  summarize(event) {
    if (event.type !== 'HeadsMoved') return undefined;
    const moves = (['local', 'cross'] as const).flatMap((side) =>
      Object.entries(event[side]).map(([level, { number }]) => `${side}-${level} ${number}`),
    );
    return [...moves, ...(event.blocked ? [`held at ${event.blocked.block}`] : [])].join(' · ');
  },
});

/** A name stands for one chain for good: receipts point to its logs. */
function refuseChangedChains({ log, config }: Core): void {
  const states = log.latest;
  for (const name of Object.keys(config.chains)) {
    if (trackedIn(states, name)?.followed)
      throw new ConfigError(
        `"${name}" is a followed chain in this data directory, so it belongs under "follow"`,
      );
  }
  const names = new Map<number, string>();
  for (const [name, { chainId }] of Object.entries(config.follow)) {
    const stored = trackedIn(states, name)?.followed?.chainId ?? chainId;
    if (states.of(sequencer, name).identity)
      throw new ConfigError(
        `"${name}" is a sequenced chain in this data directory, so it belongs under "chains"`,
      );
    if (stored !== chainId)
      throw new ConfigError(
        `follow.${name}.chainId is ${chainId}, but "${name}" is chain ${stored} in this data directory. Give the new chain a name of its own`,
      );
    if (names.has(chainId))
      throw new ConfigError(
        `follow.${name}.chainId is ${chainId}, and so is that of "${names.get(chainId)}"`,
      );
    names.set(chainId, name);
  }
}
