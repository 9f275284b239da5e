import { deserialize, serialize } from 'node:v8';
import { Scoreboard, Session, type Launch } from '@pawl/app-host';
import type { Clock } from '@pawl/runtime';
import { createApp, type Witness } from './app';
import { INJECTED } from './faults';
import type { Life } from './life';
import type { Stage } from './stage';

const HEARTBEAT_MS = 3000;
const BOARD_BYTES = 128 * 1024;

/** A rehearsal is no execution, so the checker does not hear of it. */
const UNWATCHED: Witness = { executing: () => 0, consuming: (_tx, _source, consume) => consume() };

/** Stands in for the processes of one chain's app. The code on both sides of their pipes is the real code. */
export function launchOf({ world, checker }: Stage, life: Life, chain: string, version: string): Launch {
  const { random } = world;

  return (role, { onMessage, onExit }) => {
    const board = new Scoreboard(new SharedArrayBuffer(BOARD_BYTES));
    const [toApp, toNode] = [pipe(), pipe()];
    let alive = true;
    let jobs = 0;
    /** A second death in a suspect's own process would rightly revert it, so no fault strikes there. */
    let isOnTrial = false;

    /** Delivers in order, each after a delay. */
    function pipe(): (deliver: () => void) => void {
      const queue: (() => void)[] = [];
      return (deliver) => {
        queue.push(deliver);
        life.after(random.fraction() * random.pick([0.3, 0.3, 0.3, 5]), () => queue.shift()?.());
      };
    }

    /** Only some deaths leave the guard time to hand over the finished results. */
    function die(): void {
      if (!alive) return;
      alive = false;
      const salvage = random.chance(0.5) ? board.salvage() : null;
      if (salvage?.bytes.length) world.reach('results salvaged');
      toNode(() => onMessage({ kind: 'lastWords', death: null, salvage }));
      toNode(() => onExit({ kind: 'died', code: 'app', reason: `a ${INJECTED} crash` }));
    }

    const clock: Clock = {
      ...life.clock,
      setTimeout: (callback, ms) => life.after(ms, () => alive && callback()),
    };
    const crash = (): Promise<never> => new Promise(die);
    const session = new Session({
      board,
      clock,
      importApp: async () =>
        createApp(version, role === 'rehearse' ? UNWATCHED : checker.of(chain).executions, crash),
      send(message) {
        if (jobs > 1 && !isOnTrial && world.strikes('app process killed', `${chain}: ${role}`)) die();
        const bytes = serialize(message);
        if (alive) toNode(() => onMessage(deserialize(bytes) as typeof message));
      },
    });
    const beat = (): unknown =>
      clock.setTimeout(() => (onMessage({ kind: 'heartbeat' }), beat()), HEARTBEAT_MS);
    beat();

    return {
      send(message) {
        if (message.kind === 'job') {
          const { job } = message;
          isOnTrial = ++jobs === 2 && 'stepwise' in job && job.stepwise;
          if (isOnTrial) world.reach(job.kind === 'admit' ? 'check tried again' : 'transaction tried again');
          if (job.kind === 'rehearse') world.reach('run rehearsed');
        }
        const bytes = serialize(message);
        toApp(() => alive && session.receive(deserialize(bytes) as typeof message));
      },
      kill: () => void (alive = false),
    };
  };
}
