import type { Core } from '../core';
import { defineActor, type Host, type Spawn } from '../definition';
import { SegmentArchived } from '../pruner/events';
import { SegmentUploaded } from './events';
import { uploaderMachine } from './machine';
import { uploader } from './model';
import { planRound } from './plan';
import { Transfer } from './transfer';

/** With nothing to do it looks again after `maxMs`, which finds a file that was put back from cold storage. */
const REST = { firstMs: 250, maxMs: 10_000 };
const archived = { type: 'archived' } as const;

export const uploaderActor = defineActor({
  model: uploader,
  machine: uploaderMachine,
  // One for all chains, since they share the disk and `localBytes`.
  scope: 'node',
  // A follower has work once its leader has uploaded a file.
  wakeOn: [{ events: [SegmentArchived, SegmentUploaded], nudge: archived }],

  start(host: Host, spawn) {
    const isHeldBack = (): boolean => (host.formatGuard?.obstacle() ?? null) !== null;
    run(host, spawn, {
      mayUpload: () => !isHeldBack(),
      trouble: () => (isHeldBack() ? 'uploads begin once every member of the cluster is upgraded' : null),
    });
    return {};
  },

  /** A follower records nothing. It removes its own copies of the files that its leader has uploaded. */
  followNode: (core, spawn) => run(core, spawn, { mayUpload: () => false, trouble: () => null }),
});

interface Role {
  mayUpload(): boolean;
  trouble(): string | null;
}

function run(
  { config, log, logger, localFiles }: Core,
  spawn: Spawn<typeof uploaderMachine>,
  role: Role,
): void {
  const { objects } = log.journal;
  if (!objects || !config.objectStore) return;
  const { localBytes } = config.objectStore;
  const transfer = new Transfer(log, objects);
  let logged: string | null = null;

  function logChange(trouble: string | null): void {
    if (trouble !== null && trouble !== logged) logger.warn('The object store is failing', { trouble });
    if (trouble === null && logged !== null) logger.info('The object store works again');
    logged = trouble;
  }

  spawn({
    ports: {
      probe: (signal) => transfer.probe(signal),
      isStoreDown: () => objects.isDown,
      async plan(after) {
        logChange(objects.trouble);
        await localFiles.refresh();
        return planRound(
          localFiles.all,
          {
            localBytes,
            mayUpload: role.mayUpload(),
            isFaulty: ({ chain, segment }) => objects.isFaulty(chain, segment),
          },
          after,
        );
      },
      upload: (file, signal) => transfer.upload(file, signal),
      check: (file, signal) => transfer.check(file, signal),
      remove: (file) => transfer.remove(file),
      restMs: (failures) =>
        failures === 0 ? REST.maxMs : Math.min(REST.firstMs * 2 ** failures, REST.maxMs),
    },
    lag: () => localFiles.all.filter(({ isUploaded }) => !isUploaded).length,
    trouble: role.trouble,
  });
}
