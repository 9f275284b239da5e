import { cosign, mustHold, parseCheckpoint, witnessKeyOf, type Signer } from '@pawl/protocol';
import { defineActor, type ChainHost, type Running } from '../definition';
import type { WitnessAnswer } from './answer';
import { gatesOf } from './gates';
import { witnessMachine } from './machine';
import { witness } from './model';
import { Screen } from './screen';

const MAILBOX = { messages: 1000, bytes: 8 * 1024 * 1024 };

interface Needs extends ChainHost<{ readonly name: string; readonly logs: readonly string[] }> {
  /** The witness's own key. The host's `signer` is that of the node's chains. */
  readonly witnessSigner: Signer;
}

interface Handle extends Running {
  readonly verifierKey: string;
  /** Resolves with a cosignature only once what it vouches for is durable. */
  addCheckpoint(body: string): Promise<WitnessAnswer>;
}

export const witnessActor = defineActor({
  model: witness,
  machine: witnessMachine,
  scope: 'witness',
  askedBy: [{ sender: null, label: 'cosign' }],

  start(host: Needs, spawn): Handle {
    const { settings, witnessSigner, clock, logger, formatGuard } = host;
    const verifierKey = witnessKeyOf(settings.name, witnessSigner.publicKey);
    logger.info('Serving as a witness', { verifierKey });
    if (settings.logs.length === 0 && !Object.values(host.config.chains).some(({ mirror }) => mirror))
      logger.warn('The witness knows no log, so it cosigns nothing. List verifier keys under witness.logs');
    const forked = new Set<string>();
    const actor = spawn({
      ports: {
        // The spec allows no cosignature with the time 0.
        cosign: (note) =>
          cosign(note, settings.name, witnessSigner, Math.max(1, Math.floor(clock.now() / 1000))),
        obstacle: () => formatGuard?.obstacle() ?? null,
        onFork({ origin }, checkpoint) {
          // Anyone can send the same note again, so only the first is logged.
          if (!forked.has(origin)) logger.warn('A log has signed a second history', { origin, checkpoint });
          forked.add(origin);
        },
      },
      mailbox: MAILBOX,
      trouble: () =>
        forked.size === 0 ? null : `a second history was signed by ${[...forked].join(', ')}, and refused`,
    });
    let screen = new Screen(settings.logs, () => gatesOf(host));
    return {
      verifierKey,
      reconfigure: (next: Needs) => void (screen = new Screen(next.settings.logs, () => gatesOf(host))),
      async addCheckpoint(body) {
        const request = await screen.check(body);
        if ('status' in request) return request;
        return actor.ask((reply) => ({ type: 'cosign', ...request, reply }), { bytes: body.length });
      },
    };
  },

  summarize: ({ origin, size }) => `${origin} · size ${size}`,
  audit: {
    event({ origin, size, root, checkpoint }) {
      const signed = parseCheckpoint(checkpoint);
      mustHold(
        signed.origin === origin && signed.size === size && signed.root === root,
        `the witness records another head than that of the checkpoint of size ${signed.size}`,
      );
    },
  },
});
