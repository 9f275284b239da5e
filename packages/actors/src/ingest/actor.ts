import { frameCount, type Frames, type Placement, type Refusal } from '@pawl/protocol';
import type { AppPort } from '../block-producer/app-port';
import { defineActor, type ChainHost } from '../definition';
import { sequencerActor } from '../sequencer/actor';
import { Checker } from './checker';
import { ingestMachine } from './machine';
import { ingest } from './model';

/** What a transaction costs in memory on its way through, besides its body. */
export const TX_OVERHEAD_BYTES = 256;

const RETIRED: Refusal = { code: 'forbidden', detail: 'this chain is retired, and takes nothing new' };

interface Needs extends ChainHost<{ readonly maxTxBytes: number; readonly retired: boolean }> {
  readonly limits: { readonly waitingRequests: number; readonly admittedBytes: number };
  readonly app: Pick<AppPort, 'check'> | null;
}

export const ingestActor = defineActor({
  model: ingest,
  machine: ingestMachine,
  scope: 'sequenced chain',
  askedBy: [{ sender: null, label: 'submit' }],

  start({ chain, settings, limits, app, ids, runs, turns, peer, logger }: Needs, spawn) {
    const checker = new Checker(app?.check, (error) =>
      logger.warn('Submits cannot be checked', { chain, error }),
    );
    const actor = spawn({
      ports: {
        maxTxBytes: settings.maxTxBytes,
        size: runs.of(chain).size,
        findSuspects: ids.startFilter(chain),
        lookUp: (packed) => ids.of(chain).find(packed),
        checker,
        turns: turns.line(),
        sequence: (proposal) =>
          peer(sequencerActor, chain).sequence(
            settings.retired ? { ...proposal, closed: RETIRED } : proposal,
          ),
      },
      trouble: () => checker.trouble,
      mailbox: { messages: limits.waitingRequests, bytes: limits.admittedBytes },
    });

    /** Sequences one request, and resolves once its results are durable. */
    async function place(frames: Frames): Promise<Placement> {
      const bytes = frames.bytes.length + frameCount(frames) * TX_OVERHEAD_BYTES;
      const outcome = await actor.ask<Placement | Error>((reply) => ({ type: 'submit', frames, reply }), {
        bytes,
      });
      if (outcome instanceof Error) throw outcome;
      return outcome;
    }
    const order = (type: 'pause' | 'resume') => async (): Promise<void> =>
      void (await actor.ask<null>((reply) => ({ type, reply }), { control: true }));
    return {
      commands: { place, pause: order('pause'), resume: order('resume') },
      giveUp: () => checker.giveUp(),
    };
  },
});
