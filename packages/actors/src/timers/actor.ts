import { BlockOpened, BlockSealed, TxsExecuted, type BlockProducerEvent } from '../block-producer/events';
import { defineActor, type Running } from '../definition';
import { IngestResumed } from '../ingest/events';
import { claimantMachine } from '../system/machine';
import { claimantPorts, type ClaimantHost } from '../system/ports';
import { DueTimers } from './due';
import { timers } from './model';

const changed = { type: 'changed' } as const;

/** Sequences a system transaction for each timer that is due. */
export const timersActor = defineActor({
  model: timers,
  machine: claimantMachine('timers'),
  scope: 'sequenced chain',
  restartsFor: 'app',
  wakeOn: [{ events: [TxsExecuted, BlockOpened, BlockSealed, IngestResumed], nudge: changed }],

  start(host: ClaimantHost, spawn): Running {
    const { chain, app, log, clock } = host;
    if (!app?.hooks.includes('onTimer')) return {};
    const due = new DueTimers({ chain, durable: () => log.durable, clock });
    log.subscribe(({ stream, offset, event }) => {
      const fact = event as BlockProducerEvent;
      if (stream === chain && fact.type === 'TxsExecuted') due.front.hear(fact.results, offset);
      if (stream === chain && fact.type === 'BlockOpened') due.front.hear(fact.setupWrites, offset);
    }, host.replaced);
    const actor = spawn({ ports: claimantPorts(host, app.identity, due), lag: () => due.lateMs });
    return { drain: () => actor.stop() };
  },
});
