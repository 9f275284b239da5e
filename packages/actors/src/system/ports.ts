import { toFrames } from '@pawl/protocol';
import { DamageError, rootMessage, type States, type View } from '@pawl/runtime';
import type { AppPort } from '../block-producer/app-port';
import { readStateValue } from '../block-producer/app-state';
import { blockProducer, executedTo } from '../block-producer/model';
import { setupFor } from '../block-producer/open';
import type { ChainHost } from '../definition';
import { ingestActor } from '../ingest/actor';
import { ingest } from '../ingest/model';
import type { Identity } from '../sequencer/identity';
import { ACTIVATION_KEY, saltFor, type Activation } from './activation';
import { systemBody, type SystemClaim } from './claims';
import type { ClaimantPorts, Round } from './machine';

export interface ClaimantHost<Settings = unknown> extends ChainHost<Settings> {
  readonly identity: Identity;
  readonly app: Pick<AppPort, 'identity' | 'hooks'> | null;
}

export type Findings = Omit<Round, 'bodies'> & { readonly claims: readonly SystemClaim[] };

/** What is particular to one actor that makes claims. */
export interface ClaimRules {
  /** What its requests to ingest are called. */
  readonly request: 'fire' | 'deliver';
  mayHaveWork(): boolean;
  look(view: View, states: States): Promise<Findings>;
}

export function claimantPorts(
  host: ClaimantHost,
  app: AppPort['identity'],
  rules: ClaimRules,
): ClaimantPorts {
  const { chain, identity, signer, log, runs, peer } = host;
  let wasPaused = false;

  async function look(view: View, states: States): Promise<Round> {
    if ((wasPaused = states.of(ingest, chain).paused)) return { bodies: [] };
    const producer = states.of(blockProducer, chain);
    const asOf = executedTo(producer);
    const activation = JSON.parse(await readStateValue(view, chain, ACTIVATION_KEY)) as Activation | null;
    const stamp = { salt: (activation ?? saltFor(identity.origin, asOf, signer)).salt, asOf };
    if (!activation || setupFor(app, producer)) return { bodies: [systemBody({ kind: 'open' }, stamp)] };
    const { claims, ...rest } = await rules.look(view, states);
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
    sequence: (bodies) => peer(ingestActor, chain).placeOwn(rules.request, toFrames(bodies)),
    explain(error) {
      if (error instanceof DamageError) throw error;
      return rootMessage(error);
    },
  };
}
