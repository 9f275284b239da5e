import { PawlError, printable } from '@pawl/protocol';
import type { Fact } from '@pawl/runtime';
import type { MirrorRole, Spawn } from '../definition';
import { mirroringOf } from './actor';
import { copyingMachine, type Copier, type Step } from './copying-machine';
import type { Mirroring } from './mirroring';
import type { MirrorHost } from './ports';

/** The role of an actor that, on a mirrored chain, records what the operator decided and decides nothing itself. Without rules it does not run. */
export function copying<State, Event extends Fact>(
  kind: string,
  rules: (host: MirrorHost, mirroring: Mirroring) => Copier<State, Event> | null,
): MirrorRole {
  function start(host: MirrorHost, spawn: Spawn<typeof copyingMachine>): object {
    const mirroring = mirroringOf(host);
    const copier = rules(host, mirroring);
    if (!copier) return {};
    let last: Promise<unknown> = Promise.resolve();

    const step = async (state: State): Promise<Step<Event>> => {
      const taken = mirroring.halted ? null : await mirroring.orHalt(copier.step(state)).catch(awaitArchive);
      if (taken?.waitsFor === undefined) {
        mirroring.waits.delete(kind);
        return mirroring.halted ? {} : (taken ?? {});
      }
      const waitsFor = printable(taken.waitsFor);
      mirroring.waits.set(kind, waitsFor);
      return { waitsFor };
    };

    const actor = spawn({
      ports: {
        readiness: (state: State) => (mirroring.halted ? 'idle' : copier.readiness(state)),
        step(state: State) {
          // A step outlives the crash of its actor, and must not run beside the next.
          const next = last.then(() => step(state));
          last = next.catch(() => undefined);
          return next;
        },
      },
    });
    mirroring.onChange(() => actor.nudge({ type: 'copy' }));
    return {};
  }
  return { machine: copyingMachine, start };
}

/** One of this node's own archive files is away, and may be put back. */
function awaitArchive(error: unknown): Step<never> {
  if (error instanceof PawlError) return { waitsFor: error.message };
  throw error;
}
