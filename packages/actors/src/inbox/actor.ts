import { ConfigError } from '@pawl/protocol';
import { BlockSealed, TxsExecuted } from '../block-producer/events';
import type { Core } from '../core';
import { defineActor, typesOn, type Running } from '../definition';
import { ChainAnchored, HeadsMoved } from '../head-tracker/events';
import { trackedIn } from '../head-tracker/model';
import { IngestResumed } from '../ingest/events';
import { claimantMachine } from '../system/machine';
import { claimantPorts, type ClaimantHost } from '../system/ports';
import { DueLogs } from './due';
import { inbox } from './model';
import { precedesAnchor, type InboxEntry } from './settings';

const changed = { type: 'changed' } as const;
/** After one of these, more of a chain's logs may be consumable. */
const SOURCE_MOVED = { events: [BlockSealed, HeadsMoved, ChainAnchored] };

interface Settings {
  readonly inbox: readonly InboxEntry[];
}

/** Sequences a system transaction for each log of another chain that the config asks for. */
export const inboxActor = defineActor({
  model: inbox,
  machine: claimantMachine('inbox'),
  scope: 'sequenced chain',
  restartsFor: 'app',
  wakeOn: [{ events: [TxsExecuted, BlockSealed, IngestResumed], nudge: changed }],
  checkConfig: refuseEarlyStarts,

  start(host: ClaimantHost<Settings>, spawn): Running {
    const { chain, settings, app, log } = host;
    if (!app?.hooks.includes('onLog')) return {};
    const due = new DueLogs(host, chain, settings.inbox);
    const actor = spawn({ ports: claimantPorts(host, app.identity, due), lag: () => due.blocksBehind });
    // `wakeOn` hears only the actor's own chain.
    const sources = new Set(settings.inbox.map((entry) => entry.chain));
    const types = typesOn(SOURCE_MOVED);
    log.subscribe(({ stream, event }) => {
      if (sources.has(stream) && types.includes(event.type)) actor.nudge(changed);
    }, host.replaced);
    return { drain: () => actor.stop() };
  },
});

function refuseEarlyStarts({ config, log }: Core): void {
  for (const [name, settings] of Object.entries(config.chains)) {
    for (const [at, { chain, fromBlock }] of settings.inbox.entries()) {
      const anchor = trackedIn(log.latest, chain)?.followed?.anchor ?? config.follow[chain]?.startBlock ?? 0;
      const complaint = precedesAnchor(chain, fromBlock ?? anchor, anchor);
      if (complaint) throw new ConfigError(`chains.${name}.inbox.${at}.${complaint}`);
    }
  }
}
