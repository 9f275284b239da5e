import type { Salt } from '@pawl/id-index';
import type { Placement } from '@pawl/protocol';
import { record, type Durable } from '@pawl/runtime';
import { setup } from 'xstate';
import { ChainCreated, type SequencerEvent } from './events';
import type { Identity } from './identity';
import type { SequencerState } from './model';
import { place, type Proposal } from './place';
import { RecentIds } from './recent-ids';

export interface SequencerPorts {
  /** For a chain that does not exist yet. */
  readonly identity: Identity;
  readonly salt: Salt;
}

export type SequencerMessage = {
  readonly type: 'sequence';
  readonly proposal: Proposal;
  /** The placement of each request, final and durable. A `stale` proposal must be looked up again. */
  readonly reply: (outcome: readonly Placement[] | 'stale') => void;
};

type Input = Durable<SequencerState, SequencerEvent, SequencerPorts>;

/** Gives each new transaction its index, and has the last word on what is a duplicate. */
export const sequencerMachine = setup({
  types: {} as { input: Input; context: Input & { recent: RecentIds }; events: SequencerMessage },
  guards: {
    exists: ({ context }) => context.state.identity !== null,
    stale: ({ context, event }) => !context.recent.covers(event.proposal.lookedUpAt),
  },
  actions: {
    create: record(({ context }) => ({ events: [ChainCreated.make(context.ports.identity)] })),
    sendBack: record(({ event }) => ({ effect: () => event.reply('stale') })),
    place: record(({ context, event }) => {
      const { placements, events } = place(event.proposal, context.state, context.recent);
      return { events, effect: () => event.reply(placements) };
    }),
  },
}).createMachine({
  id: 'sequencer',
  context: ({ input }) => ({ ...input, recent: new RecentIds(input.state.size, input.ports.salt) }),
  initial: 'starting',
  states: {
    starting: {
      always: [
        { guard: 'exists', target: 'open' },
        { actions: 'create', target: 'open' },
      ],
    },
    open: {
      on: { sequence: [{ guard: 'stale', actions: 'sendBack' }, { actions: 'place' }] },
    },
  },
});
