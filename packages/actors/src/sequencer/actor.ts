import type { Placement } from '@pawl/protocol';
import { defineActor, type ChainHost } from '../definition';
import { ingest } from '../ingest/model';
import { copying } from '../mirror/copying';
import { mirror } from '../mirror/model';
import { span } from '../summary';
import { auditSequencing } from './audit';
import { copyTxs } from './copy';
import type { Identity } from './identity';
import { sequencerMachine } from './machine';
import { sequencer } from './model';
import type { Proposal } from './place';
import { txQueries } from './queries';

export const sequencerActor = defineActor({
  model: sequencer,
  machine: sequencerMachine,
  scope: 'sequenced chain',
  // Nothing may be signed until the chain's origin and key are durable.
  startsFirst: true,
  askedBy: [
    { sender: ingest, label: 'sequence' },
    { sender: mirror, label: 'copy' },
  ],

  start({ chain, identity, log, ids, watcher }: ChainHost & { readonly identity: Identity }, spawn) {
    const actor = spawn({
      ports: { identity, salt: ids.of(chain).salt },
      lag: () => log.latest.of(sequencer, chain).size - log.durable.of(sequencer, chain).size,
    });
    return {
      ready: watcher.until(chain, (states) => states.of(sequencer, chain).identity !== null),
      sequence: (proposal: Proposal) =>
        actor.ask<readonly Placement[] | 'stale'>((reply) => ({ type: 'sequence', proposal, reply })),
    };
  },

  mirror: copying('sequencer', copyTxs),
  queries: txQueries,
  summarize: (event) => (event.type === 'ChainCreated' ? event.origin : span(event)),
  audit: { event: auditSequencing },
});
