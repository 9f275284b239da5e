import { PawlError } from '@pawl/protocol';
import { rootMessage } from '@pawl/runtime';
import type { ChainCommands } from '../api';
import { defineActor, type ChainHost, type Running } from '../definition';
import { headTrackerActor } from '../head-tracker/actor';
import { trackedIn } from '../head-tracker/model';
import { firstEvmHeaderFrom, lastEvmBlockUpTo } from '../head-tracker/projection';
import { headerOf } from '../head-tracker/validity';
import { liftRestraint } from '../settler/restraint';
import type { EvmReader } from './evm-reader';
import { chainMonitorMachine, type ChainMonitorPorts } from './machine';
import { chainMonitor } from './model';
import { throttled } from './throttle';

/** Requests for blocks from before the anchor that may wait for one monitor. */
const MAX_WAITING_FETCHES = 64;

interface Needs extends ChainHost<
  Pick<ChainMonitorPorts, 'chainId' | 'startBlock' | 'confirmations' | 'pollMs'>
> {
  /** Null for a retired chain, which is polled no more. */
  readonly evm: EvmReader | null;
}

export const chainMonitorActor = defineActor({
  model: chainMonitor,
  machine: chainMonitorMachine,
  scope: 'followed chain',

  start(host: Needs, spawn): Running {
    const { chain, settings, evm, log, clock, keccak256, logger, oldBlocks, peer, settlementGuard } = host;
    if (!evm) return {};
    let latest = 0;
    const anchor = (): number => trackedIn(log.durable, chain)?.followed?.anchor ?? 0;
    const actor = spawn({
      ports: {
        ...settings,
        restraint: () => settlementGuard?.restraintOn(chain)?.reason ?? null,
        evm: throttled(evm, clock),
        clock,
        keccak256,
        tracked: () => trackedIn(log.durable, chain),
        stored: (height) =>
          log.read(async (view, states) => {
            const tracked = trackedIn(states, chain);
            return tracked && headerOf(view, tracked, height);
          }),
        storedUpTo: (height) => log.read((view) => lastEvmBlockUpTo(view, chain, height)),
        storedFrom: (height) => log.read((view) => firstEvmHeaderFrom(view, chain, height, anchor())),
        add: (addition) => peer(headTrackerActor, null).add(chain, addition),
        revise(revision) {
          if (revision.kind === 'rewind')
            logger.warn('The followed chain reorganised', { chain, lastSharedBlock: revision.to.number });
          return peer(headTrackerActor, null).revise(chain, revision);
        },
        onLatest: (number) => (latest = number),
        onTrouble(error, halted) {
          if (error === null) logger.info('The followed chain can be read again', { chain });
          else if (halted)
            logger.error('A finalized block changed, so the chain is followed no further', { chain, error });
          else logger.warn('The followed chain cannot be read, and will be tried again', { chain, error });
        },
      },
      mailbox: { messages: MAX_WAITING_FETCHES, bytes: Infinity },
      lag: () => Math.max(0, latest - (trackedIn(log.durable, chain)?.local.unsafe.number ?? latest)),
    });
    oldBlocks.serve(chain, (block) =>
      actor.ask<string | null>((reply) => ({ type: 'fetch', block, reply })).catch(rootMessage),
    );
    const settle: ChainCommands['settle'] = async ({ confirm, safe, finalized }) => {
      if (confirm === undefined || (safe ?? finalized) !== undefined)
        throw new PawlError('invalid', `"${chain}" is followed, and takes no block numbers to settle`);
      await liftRestraint(host, 'evm', confirm);
    };
    // It stops at once, so that nothing waits for an RPC while the node stops.
    return { commands: { settle }, drain: () => actor.stop() };
  },
});
