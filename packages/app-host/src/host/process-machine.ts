import { setup } from 'xstate';
import type { Death } from '../messages';

/** Far more than the time between two heartbeats of a guard, even on a busy machine. */
const SILENCE_MS = 8000;
/** If it was the node that stood still, what the process has said meanwhile is read in this time. */
const LAST_CHANCE_MS = 2000;
/** A process that has not loaded yet may have no guard either. */
const START_MS = 60_000;

const SILENT: Death = { kind: 'died', code: 'timeout', reason: "The app's process stopped answering" };
const IDLE: Death = { kind: 'died', code: 'app', reason: "The app's process was stopped while idle" };

export interface ProcessPorts {
  readonly idleMs: number;
  stop(why: Death): void;
}

export type ProcessMessage = { readonly type: 'working' | 'rested' | 'heartbeat' | 'ended' };

/** One life of an app's process. Its guard watches the app's calls, and this watches the guard. */
export const processMachine = setup({
  types: {} as { input: ProcessPorts; context: ProcessPorts; events: ProcessMessage },
  actions: { stop: ({ context }, why: Death) => context.stop(why) },
  delays: { idleTime: ({ context }) => context.idleMs },
}).createMachine({
  id: 'app-process',
  context: ({ input }) => input,
  on: { ended: '.ended' },
  initial: 'starting',
  states: {
    starting: {
      on: { rested: 'idle', heartbeat: 'busy' },
      after: { [START_MS]: { target: 'ended', actions: { type: 'stop', params: SILENT } } },
    },
    idle: {
      on: { working: 'busy' },
      after: { idleTime: { target: 'ended', actions: { type: 'stop', params: IDLE } } },
    },
    busy: {
      on: { rested: 'idle', heartbeat: { target: 'busy', reenter: true } },
      after: { [SILENCE_MS]: 'silent' },
    },
    silent: {
      on: { rested: 'idle', heartbeat: 'busy' },
      after: { [LAST_CHANCE_MS]: { target: 'ended', actions: { type: 'stop', params: SILENT } } },
    },
    ended: { type: 'final' },
  },
});
