import { blockLogOrigin } from '@pawl/protocol';
import { BlockSealed } from '../block-producer/events';
import { signedBlocks } from '../block-producer/projection';
import { lastSealed } from '../block-producer/queries';
import { defineActor, type ChainHost, type Running } from '../definition';
import { copying } from '../mirror/copying';
import type { Identity } from '../sequencer/identity';
import { auditCheckpoint, auditEntries } from './audit';
import { copyEntries } from './copy';
import { blockLogMachine } from './machine';
import { blockLog, loggedTo } from './model';
import { blockLogQueries } from './queries';
import type { RootOffer } from './sign';

/** Each signature costs two syncs, so blocks that follow each other faster than this share one. */
const REST_MS = 50;

const advanced = { type: 'advanced' } as const;

interface Needs extends ChainHost<{ readonly stateRoots: object | null }> {
  readonly identity: Identity;
}

interface Handle extends Running {
  /** The state tree calls this whenever what it offers changes. */
  offer(offer: RootOffer): void;
}

export const blockLogActor = defineActor({
  model: blockLog,
  machine: blockLogMachine,
  scope: 'sequenced chain',
  wakeOn: [{ label: 'sealed', events: [BlockSealed], nudge: advanced }],

  start({ chain, settings, identity, signer, log, logger, watcher, formatGuard }: Needs, spawn): Handle {
    const sealedTo = (): number => lastSealed(log.durable, chain) + 1;
    const obstacle = (): string | null => formatGuard?.obstacle() ?? null;
    let roots: RootOffer = { reserved: settings.stateRoots && 'last', newest: null };
    const actor = spawn({
      ports: {
        origin: blockLogOrigin(identity.origin),
        signer,
        sealedTo,
        blockHashes: (start, end) =>
          log.read(async (view) =>
            (await signedBlocks.getRange(view, chain, start, end - start)).map(({ hash }) => hash),
          ),
        roots: () => roots,
        obstacle,
        durable: () => log.journal.settled(),
      },
      lag: () => sealedTo() - loggedTo(log.durable, chain),
      restMs: REST_MS,
    });
    // A new chain has a checkpoint from its start. An older chain's log is filled in behind a node that is ready.
    const isNew = sealedTo() === 0 && obstacle() === null;
    if (sealedTo() > 0 && loggedTo(log.durable, chain) === 0)
      logger.info('Filling in the block log for earlier blocks', { chain, blocks: sealedTo() });
    return {
      ...(isNew && { ready: watcher.until(chain, (states) => loggedTo(states, chain) > 0) }),
      offer(offer) {
        roots = offer;
        actor.nudge(advanced);
      },
    };
  },

  mirror: copying('block-log', copyEntries),
  queries: blockLogQueries,
  summarize: ({ frontier, stateRoot }) =>
    `up to block ${frontier.size - 1}${stateRoot === null ? '' : ' · with a state root'}`,
  audit: { event: auditCheckpoint, contents: auditEntries },
});
