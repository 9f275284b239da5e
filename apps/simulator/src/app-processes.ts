import { deserialize, serialize } from 'node:v8';
import type { LimitShares } from '@pawl/actors';
import { Scoreboard, Session, type Launch } from '@pawl/app-host';
import type { Clock } from '@pawl/runtime';
import { INJECTED } from './faults';
import type { Life } from './life';

const HEARTBEAT_MS = 3000;
const BOARD_BYTES = 128 * 1024;
const WHOLE: LimitShares = { time: 1, memory: 1 };
const REASONS = { app: 'crash', timeout: 'timeout', limit: 'lack of memory' } as const;

/** What a simulated app can do to its process. */
export interface AppProcess {
  readonly role: Parameters<Launch>[0];
  crash(): Promise<never>;
  /** Uses these shares of a transaction's limits, and ends the process if its job has less. */
  use(shares: LimitShares): Promise<never> | undefined;
}

export interface AppProgram {
  readonly chain: string;
  load(process: AppProcess): unknown;
  /** Whether a suspect's own process may be killed too. On a node that sequences, that would rightly revert it. */
  readonly killsSuspects?: boolean;
}

/** Stands in for the processes of one chain's app. The code on both sides of their pipes is the real code. */
export function launchOf(life: Life, { chain, load, killsSuspects }: AppProgram): Launch {
  const { world } = life;
  const { random } = world;

  return (role, { onMessage, onExit }) => {
    const board = new Scoreboard(new SharedArrayBuffer(BOARD_BYTES));
    const [toApp, toNode] = [pipe(), pipe()];
    let alive = true;
    let jobs = 0;
    let isOnTrial = false;
    let allowed = WHOLE;

    /** Delivers in order, each after a delay. */
    function pipe(): (deliver: () => void) => void {
      const queue: (() => void)[] = [];
      return (deliver) => {
        queue.push(deliver);
        life.after(random.fraction() * random.pick([0.3, 0.3, 0.3, 5]), () => queue.shift()?.());
      };
    }

    /** Only some deaths leave the guard time to hand over the finished results. */
    function die(code: keyof typeof REASONS = 'app'): void {
      if (!alive) return;
      alive = false;
      const salvage = random.chance(0.5) ? board.salvage() : null;
      if (salvage?.bytes.length) world.reach('results salvaged');
      toNode(() => onMessage({ kind: 'lastWords', death: null, salvage }));
      toNode(() => onExit({ kind: 'died', code, reason: `a ${INJECTED} ${REASONS[code]}` }));
    }

    const clock: Clock = {
      ...life.clock,
      setTimeout: (callback, ms) => life.after(ms, () => alive && callback()),
    };
    const end = (code: keyof typeof REASONS): Promise<never> => new Promise(() => die(code));
    const use: AppProcess['use'] = ({ time, memory }) =>
      time > allowed.time ? end('timeout') : memory > allowed.memory ? end('limit') : undefined;
    const session = new Session({
      board,
      clock,
      importApp: async () => load({ role, crash: () => end('app'), use }),
      send(message) {
        const isSpared = jobs < 2 || (isOnTrial && !killsSuspects);
        if (!isSpared && world.strikes('app process killed', `${chain}: ${role}`)) die();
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
          allowed = job.kind === 'trial' ? job.shares : WHOLE;
          if (job.kind === 'trial') world.reach('run on trial');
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
