import { checkEvidence, ConfigError, EVIDENCE_FORMAT, printable, VerificationError } from '@pawl/protocol';
import type { Verifier } from '@pawl/protocol';
import type { Core } from '../core';
import { defineActor, type ChainHost, type Running, type Spawn } from '../definition';
import { lastSealed } from '../block-producer/queries';
import { sequencer } from '../sequencer/model';
import type { Gate } from '../witness/gate';
import { gatesFor } from './gates';
import { HeadPoller } from './heads';
import { mirrorMachine } from './machine';
import { Mirroring } from './mirroring';
import { Misbehaviour } from './misbehaviour';
import { mirror } from './model';
import type { MirrorHost } from './ports';

export interface MirrorHandle extends Running {
  /** Is there on a chain that the node mirrors. */
  readonly mirroring?: Mirroring;
  /** By origin, what stands before the node's witness for the chain's two logs. */
  readonly gates?: ReadonlyMap<string, { key: Verifier; gate: Gate }>;
}

export const mirrorActor = defineActor({
  model: mirror,
  machine: mirrorMachine,
  scope: 'sequenced chain',
  // The others copy through it, and a take-over must be durable before anything is signed.
  startsFirst: true,
  checkConfig: refuseOwnChains,

  start({ chain, log, logger, watcher }: ChainHost, spawn): MirrorHandle {
    if (!log.latest.of(mirror, chain).isCopy) return {};
    logger.warn('This node was a mirror of the chain, and sequences it from now on', { chain });
    spawn({ ports: null });
    return { ready: watcher.until(chain, (states) => !states.of(mirror, chain).isCopy) };
  },

  mirror: { start: watchSources },
});

export function mirroringOf({ chain, peer }: MirrorHost): Mirroring {
  return peer(mirrorActor, chain).mirroring as Mirroring;
}

function watchSources(host: MirrorHost, spawn: Spawn<typeof mirrorMachine>): MirrorHandle {
  const { chain, log, logger } = host;
  const { pollMs, verifierKey, evidence: store } = host.mirror;
  const mirroring = new Mirroring(host);
  const poller = new HeadPoller(host, mirroring);
  const loaded = loadEvidence(host, mirroring);

  async function saveEvidence(): Promise<string> {
    const halted = mirroring.halted as NonNullable<Mirroring['halted']>;
    const { message: finding, exhibit } = halted.cause;
    halted.evidence ??= await store.save({ format: EVIDENCE_FORMAT, verifierKey, finding, exhibit });
    logger.error('The mirror has halted', { chain, finding, evidence: halted.evidence });
    return halted.evidence;
  }

  const actor = spawn({
    ports: {
      pollMs,
      loadEvidence: () => loaded,
      poll: () => poller.poll(),
      finding: () => mirroring.halted && printable(mirroring.halted.cause.message),
      saveEvidence,
    },
    lag: () =>
      Math.max(0, ...mirroring.sources.all.map(({ blocks }) => blocks - 1 - lastSealed(log.durable, chain))),
    trouble: () =>
      mirroring.sources.all.flatMap(({ url, trouble }) => (trouble ? `${url}: ${trouble}` : [])).join('; ') ||
      null,
  });
  mirroring.onChange(() => mirroring.halted && actor.nudge({ type: 'changed' }));
  return { ready: loaded, mirroring, gates: gatesFor(host, mirroring, () => actor.nudge({ type: 'hurry' })) };
}

/** A wrong result is found again after a restart. A second history may never show again, so its proof must last. */
async function loadEvidence(
  { mirror: { evidence: store, key } }: MirrorHost,
  mirroring: Mirroring,
): Promise<void> {
  for (const { file, evidence } of await store.list()) {
    try {
      const { isProof, signed } = checkEvidence(evidence, key);
      const cause = new Misbehaviour(`the operator has signed ${signed}`, evidence.exhibit);
      if (isProof) mirroring.halted ??= { cause, evidence: file };
    } catch (error) {
      if (!(error instanceof VerificationError)) throw error;
      throw new ConfigError(`${file} is no evidence about this chain: ${error.message}. Move it away.`);
    }
  }
}

/** A mirror vouches for what it holds, so it must have copied all of it. */
function refuseOwnChains({ config, log }: Core): void {
  for (const [chain, settings] of Object.entries(config.chains)) {
    if (settings.mirror && log.latest.of(sequencer, chain).identity && !log.latest.of(mirror, chain).isCopy)
      throw new ConfigError(
        `"${chain}" was sequenced in this data directory, so it cannot be a mirror here. Give the mirror a new directory.`,
      );
  }
}
