import { toFrames } from '@pawl/protocol';
import { DamageError, rootMessage, type States, type View } from '@pawl/runtime';
import type { AppPort } from '../block-producer/app-port';
import { readStateValue } from '../block-producer/app-state';
import type { BlockProducerEvent } from '../block-producer/events';
import { blockProducer, executedTo } from '../block-producer/model';
import { setupFor } from '../block-producer/open';
import type { ChainHost } from '../definition';
import { ingestActor } from '../ingest/actor';
import { ingest } from '../ingest/model';
import type { Identity } from '../sequencer/identity';
import { ACTIVATION_KEY, saltFor, type Activation } from './activation';
import { systemBody, type SystemClaim } from './claims';
import type { ClaimantPorts, Round } from './machine';
import { Rounds } from './rounds';

export interface ClaimantHost<Settings = unknown> extends ChainHost<Settings> {
  readonly identity: Identity;
  readonly app: Pick<AppPort, 'identity' | 'hooks'> | null;
}

export type Findings = Omit<Round, 'bodies'> & { readonly claims: readonly SystemClaim[] };

/** What is particular to one actor that makes claims. */
export interface ClaimRules {
  /** What its requests to ingest are called. */
  readonly request: 'fire' | 'deliver';
  readonly hook: 'onTimer' | 'onLog';
  mayHaveWork(): boolean;
  /** `limit` is how many hooks the round may run. */
  look(view: View, states: States, limit: number): Promise<Findings>;
}

export function claimantPorts(
  host: ClaimantHost,
  app: AppPort['identity'],
  rules: ClaimRules,
): ClaimantPorts {
  const { chain, identity, signer, log, runs, peer, clock, logger } = host;
  const rounds = new Rounds({
    monotonic: () => clock.monotonic(),
    onReverts: ([first, ...others]) =>
      logger.warn(`The app's ${rules.hook} reverted`, {
        chain,
        index: first?.index,
        reason: first?.reason,
        ...(others.length > 0 && { more: others.length }),
      }),
  });
  log.subscribe(({ stream, event }) => {
    const fact = event as BlockProducerEvent;
    if (stream === chain && fact.type === 'TxsExecuted') rounds.hear(fact);
  }, host.replaced);
  let wasPaused = false;

  async function look(view: View, states: States): Promise<Round> {
    if ((wasPaused = states.of(ingest, chain).paused)) return { bodies: [] };
    const producer = states.of(blockProducer, chain);
    const asOf = executedTo(producer);
    const activation = JSON.parse(await readStateValue(view, chain, ACTIVATION_KEY)) as Activation | null;
    const stamp = { salt: (activation ?? saltFor(identity.origin, asOf, signer)).salt, asOf };
    if (!activation || setupFor(app, producer)) return { bodies: [systemBody({ kind: 'open' }, stamp)] };
    const { claims, ...rest } = await rules.look(view, states, rounds.limit);
    if (claims.length === 0) rounds.foundNothing();
    return { ...rest, bodies: claims.map((claim) => systemBody(claim, stamp)) };
  }

  return {
    size: runs.of(chain).size,
    // Block 0 needs no transaction, so nothing is claimed before it.
    executedTo() {
      const state = log.durable.of(blockProducer, chain);
      return state.latest ? executedTo(state) : -1;
    },
    mayHaveWork: () => !log.durable.of(ingest, chain).paused && (wasPaused || rules.mayHaveWork()),
    look: () => log.read(look),
    async sequence(bodies) {
      const { start, end } = await peer(ingestActor, chain).placeOwn(rules.request, toFrames(bodies));
      rounds.sequenced(start, end);
    },
    explain(error) {
      if (error instanceof DamageError) throw error;
      return rootMessage(error);
    },
  };
}
