import { consistencyProof, type Policy, type WitnessStanding } from '@pawl/protocol';
import { BatchSigned } from '../batch-maker/events';
import { BlocksLogged } from '../block-log/events';
import { loggedTo } from '../block-log/model';
import { defineActor, type ChainHost, type Running } from '../definition';
import { copying } from '../mirror/copying';
import { auditRoot, auditSignature } from './audit';
import { askWitness, type CallWitness } from './call';
import { copyWitnessed } from './copy';
import { LOG_TITLES, signedHead, STORED_LOGS } from './logs';
import { gathererMachine } from './machine';
import { gatherer } from './model';
import { Standings } from './standings';
import { witnessedHead } from './witnessed';

const grown = { type: 'grown' } as const;

interface Needs extends ChainHost<{ readonly witnesses: { readonly policy: Policy } | null }> {
  readonly callWitness: CallWitness;
}

interface Handle extends Running {
  standings?(): WitnessStanding[];
}

export const gathererActor = defineActor({
  model: gatherer,
  machine: gathererMachine,
  scope: 'sequenced chain',
  restartsFor: 'witnesses',
  wakeOn: [
    { label: 'signed', events: [BatchSigned], nudge: grown },
    { label: 'logged', events: [BlocksLogged], nudge: grown },
  ],

  start(host: Needs, spawn): Handle {
    const { chain, settings, log, clock, logger } = host;
    if (!settings.witnesses) return {};
    const { policy } = settings.witnesses;
    const standings = new Standings(chain, policy, logger);
    spawn({
      ports: {
        policy,
        newest: (name) => signedHead(log.durable, chain, name),
        consistencyProof: (name, from, to) =>
          log.read((view) => consistencyProof(from, to, STORED_LOGS[name].tileReader(view, chain))),
        ask: (witness, request, signal) => askWitness(host, witness, request, signal),
        monotonic: () => clock.monotonic(),
        onAnswer: (lane) => standings.note(lane),
      },
      lag: () => loggedTo(log.durable, chain) - (witnessedHead(host, chain, 'blocks')?.size ?? 0),
      trouble: () => standings.trouble(),
    });
    return { standings: () => standings.all() };
  },

  mirror: copying('gatherer', copyWitnessed),
  summarize: ({ log, size }) => `${LOG_TITLES[log]} · size ${size}`,
  audit: { event: auditSignature, contents: auditRoot },
});
