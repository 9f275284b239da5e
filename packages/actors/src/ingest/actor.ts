import { frameCount, type Frames, type Placement, type Refusal } from '@pawl/protocol';
import type { MailboxLimits } from '@pawl/runtime';
import type { AppPort } from '../block-producer/app-port';
import { blockEnds } from '../block-producer/queries';
import { defineActor, type ChainHost } from '../definition';
import { inbox } from '../inbox/model';
import { mempoolActor } from '../mempool/actor';
import { sequencerActor } from '../sequencer/actor';
import { timers } from '../timers/model';
import { Backlog, type Range } from './backlog';
import { Checker } from './checker';
import { Coalescing } from './coalescing';
import { ingestMachine, type SubmitType } from './machine';
import { ingest } from './model';
import type { Submission } from './screen';

/** What a transaction costs in memory on its way through, besides its body. */
export const TX_OVERHEAD_BYTES = 256;

const RETIRED: Refusal = { code: 'forbidden', detail: 'this chain is retired, and takes nothing new' };

interface Settings {
  readonly maxTxBytes: number;
  readonly maxUnexecutedTxs: number | null;
  readonly mempool: object | null;
  readonly retired: boolean;
}

interface Needs extends ChainHost<Settings> {
  readonly limits: { readonly waitingRequests: number; readonly admittedBytes: number };
  readonly app: Pick<AppPort, 'check'> | null;
  readonly hasSystemTxs: boolean;
}

/** Each way to place transactions resolves once the results are durable. */
export interface IngestHandle {
  readonly commands: {
    place(frames: Frames): Promise<Placement>;
    pause(): Promise<void>;
    resume(): Promise<void>;
  };
  /** For the mempool: what the app has checked already. */
  placeOrdered(frames: Frames, refusals: ReadonlyMap<number, Refusal>): Promise<Placement>;
  /** For the timers and the inbox: system transactions, which only a pause refuses. Gives the new indexes. */
  placeOwn(type: 'fire' | 'deliver', frames: Frames): Promise<Range>;
  giveUp(): void;
  reconfigure(host: Needs): void;
}

export const ingestActor = defineActor({
  model: ingest,
  machine: ingestMachine,
  scope: 'sequenced chain',
  askedBy: [
    { sender: null, label: 'submit' },
    { sender: timers, label: 'fire' },
    { sender: inbox, label: 'deliver' },
  ],

  start(host: Needs, spawn): IngestHandle {
    const { chain, app, log, ids, runs, turns, peer, clock, logger } = host;
    // It holds callers' requests, so a reload must change its settings in place.
    let { settings, hasSystemTxs } = host;
    const { size } = runs.of(chain);
    const executedTo = (): number => blockEnds(log.durable, chain).executed;
    const checker = new Checker(app?.check, executedTo, (error) =>
      logger.warn('Submits cannot be checked', { chain, error }),
    );
    const backlog = new Backlog({ maxTxs: () => settings.maxUnexecutedTxs ?? Infinity, size, executedTo });
    const actor = spawn({
      ports: {
        get maxTxBytes() {
          return settings.maxTxBytes;
        },
        get hasSystemTxs() {
          return hasSystemTxs;
        },
        size,
        findSuspects: (packed) => ids.of(chain).findSuspects(packed),
        lookUp: (packed) => ids.of(chain).find(packed),
        coalescing: new Coalescing(log.journal, clock),
        checker,
        get backlog() {
          return settings.maxUnexecutedTxs === null || settings.retired ? null : backlog;
        },
        addToPool: settings.mempool && ((request) => peer(mempoolActor, chain).add(request)),
        turns: turns.line(),
        sequence: (proposal) =>
          peer(sequencerActor, chain).sequence(
            settings.retired ? { ...proposal, closed: RETIRED } : proposal,
          ),
      },
      trouble: () => checker.trouble,
      mailbox: mailboxOf(host),
    });

    /** What another actor sends has a bound of its own, and needs no room in the mailbox. */
    async function submit(type: SubmitType, submission: Omit<Submission, 'reply'>): Promise<Placement> {
      const { frames } = submission;
      const outcome = await actor.ask<Placement | Error>((reply) => ({ type, ...submission, reply }), {
        bytes: frames.bytes.length + frameCount(frames) * TX_OVERHEAD_BYTES,
        control: type !== 'submit',
      });
      if (outcome instanceof Error) throw outcome;
      return outcome;
    }
    const order = (type: 'pause' | 'resume') => async (): Promise<void> =>
      void (await actor.ask<null>((reply) => ({ type, reply }), { control: true }));
    return {
      commands: {
        place: (frames) => submit('submit', { frames }),
        pause: order('pause'),
        resume: order('resume'),
      },
      placeOrdered: (frames, verdicts) => submit('release', { frames, verdicts }),
      async placeOwn(type, frames) {
        const { indexes, duplicates, errors } = await submit(type, { frames, verdicts: new Map() });
        const placed = indexes.filter((_, at) => !errors.has(at) && duplicates[at] === 0);
        const [start = 0] = placed;
        const round = { start, end: start + placed.length };
        backlog.noteOwn(round);
        return round;
      },
      giveUp: () => checker.giveUp(),
      reconfigure(next) {
        ({ settings, hasSystemTxs } = next);
        checker.use(next.app?.check);
        actor.limitMailbox(mailboxOf(next));
      },
    };
  },
});

function mailboxOf({ limits }: Needs): MailboxLimits {
  return { messages: limits.waitingRequests, bytes: limits.admittedBytes };
}
