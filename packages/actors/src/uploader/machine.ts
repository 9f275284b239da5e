import { record, task, type Durable } from '@pawl/runtime';
import { assign, setup } from 'xstate';
import type { SegmentUploaded } from './events';
import type { LocalFile } from './local-files';
import type { UploaderState } from './model';
import type { Job } from './plan';
import { troubleOf } from './transfer';

export interface UploaderPorts {
  /** Asks the store for a little, so that its faults and their end show even when nothing else needs it. */
  probe(signal: AbortSignal): Promise<void>;
  isStoreDown(): boolean;
  /** Looks at the disk, and gives the next files to deal with: those above this offset, if there are any. */
  plan(after: number): Promise<Job[]>;
  /** Both resolve once the whole object has been read back, and found right. */
  upload(file: LocalFile, signal: AbortSignal): Promise<SegmentUploaded>;
  check(file: LocalFile, signal: AbortSignal): Promise<void>;
  /** Waits until the file's upload is durable. */
  remove(file: LocalFile): Promise<void>;
  /** The pause after this many failures in a row. */
  restMs(failures: number): number;
}

export type UploaderMessage = { readonly type: 'archived' };

type Input = Durable<UploaderState, SegmentUploaded, UploaderPorts>;

interface Context extends Input {
  /** The first is in hand. */
  readonly jobs: readonly Job[];
  /** The last offset of the file that was tried last. */
  readonly after: number;
  readonly failures: number;
  readonly trouble: string | null;
}

const fileOf = ({ jobs }: Context): LocalFile => (jobs[0] as Job).file;

const onError = {
  target: '#uploader.stalled',
  actions: { type: 'noteTrouble', params: ({ event }: { event: { error: unknown } }) => event.error },
} as const;

/** Copies archive files to the object store, and removes a file from the disk only just after it has seen a good copy. */
export const uploaderMachine = setup({
  types: {} as { input: Input; context: Context; events: UploaderMessage },
  actors: {
    probe: task(({ ports }: Context, signal) => ports.probe(signal)),
    plan: task(({ ports, after }: Context) => ports.plan(after)),
    upload: task((context: Context, signal) => context.ports.upload(fileOf(context), signal)),
    check: task((context: Context, signal) => context.ports.check(fileOf(context), signal)),
    remove: task((context: Context) => context.ports.remove(fileOf(context))),
  },
  guards: {
    storeIsDown: ({ context }) => context.ports.isStoreDown(),
    roundIsDone: ({ context }) => context.jobs.length === 0,
    isUploaded: ({ context }) => fileOf(context).isUploaded,
    isSurplus: ({ context }) => context.jobs[0]?.isSurplus === true,
  },
  delays: { rest: ({ context }) => context.ports.restMs(context.failures) },
  actions: {
    takeFile: assign({ after: ({ context }) => fileOf(context).segment.last }),
    finishFile: assign({ jobs: ({ context }) => context.jobs.slice(1), failures: 0 }),
    countFailure: assign({ failures: ({ context }) => context.failures + 1 }),
    noteTrouble: assign({ trouble: (_, error: unknown) => troubleOf(error) }),
    clearTrouble: assign({ failures: 0, trouble: null }),
  },
}).createMachine({
  id: 'uploader',
  context: ({ input }) => ({ ...input, jobs: [], after: 0, failures: 0, trouble: null }),
  initial: 'probing',
  states: {
    planning: {
      tags: 'busy',
      invoke: {
        src: 'plan',
        input: ({ context }) => context,
        onDone: [
          { guard: 'storeIsDown', target: 'stalled' },
          { guard: ({ event }) => event.output.length === 0, target: 'idle', actions: 'clearTrouble' },
          { target: 'choosing', actions: assign({ jobs: ({ event }) => event.output }) },
        ],
        onError,
      },
    },
    choosing: {
      always: [
        { guard: 'roundIsDone', target: 'planning' },
        { guard: 'isUploaded', target: 'checking', actions: 'takeFile' },
        { target: 'uploading', actions: 'takeFile' },
      ],
    },
    uploading: {
      tags: 'busy',
      invoke: {
        src: 'upload',
        input: ({ context }) => context,
        onDone: { target: 'stored', actions: record(({ event }) => ({ events: [event.output] })) },
        onError,
      },
    },
    /** The upload may be months old, or another node's. */
    checking: {
      tags: 'busy',
      invoke: { src: 'check', input: ({ context }) => context, onDone: 'stored', onError },
    },
    stored: {
      always: [
        { guard: 'isSurplus', target: 'removing' },
        { target: 'choosing', actions: 'finishFile' },
      ],
    },
    removing: {
      tags: 'busy',
      invoke: {
        src: 'remove',
        input: ({ context }) => context,
        onDone: { target: 'choosing', actions: 'finishFile' },
        onError,
      },
    },
    idle: { on: { archived: 'planning' }, after: { rest: 'probing' } },
    stalled: { entry: 'countFailure', after: { rest: 'probing' } },
    probing: {
      tags: 'busy',
      invoke: { src: 'probe', input: ({ context }) => context, onDone: 'planning', onError },
    },
  },
});
