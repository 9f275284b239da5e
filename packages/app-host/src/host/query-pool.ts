import { parseWrites, type AppStorage, type RecentState } from '@pawl/actors';
import { PawlError } from '@pawl/protocol';
import type { QueryCall } from '../engine/query';
import { reasonOf } from '../engine/reason';
import { timedOut, type AppTraits } from '../messages';
import type { AppProcess } from './app-process';
import { NO_LOGS, overlaid } from './check-storage';
import type { Processes } from './processes';
import { resultOf } from './query-answer';
import { Slots } from './slots';

/** More are refused. */
const MAX_WAITING = 256;
/** One that has waited this long for a process is refused, since its caller will soon give up. */
const MAX_WAIT_MS = 5000;
/** Waiting for storage is free, so a query that reads without end needs a limit in real time too. */
const REAL_TIME = { limits: 5, leastMs: 5000 };

export interface QueryRequest extends QueryCall {
  /** Lends the state to read, once it is the query's turn. */
  withState<T>(use: (state: RecentState) => Promise<T>): Promise<T>;
}

export interface QueryResult {
  readonly resultJson: string;
  readonly executedTo: number;
}

interface Member {
  readonly process: AppProcess;
  /** What it reads now. */
  readonly lent: { storage: AppStorage };
}

/** Runs queries in processes of their own, one at a time in each. So a query that spins or crashes costs only itself. */
export class QueryPool {
  private readonly slots: Slots;
  private readonly free: Member[] = [];
  /** What `genesis` or `migrate` wrote over the state at this index, while that hook is due. */
  private setup: { readonly start: number; readonly writes: Map<string, string> } | null = null;
  private waiting = 0;

  constructor(
    private readonly processes: Processes,
    private readonly app: AppTraits,
    cores: number,
  ) {
    this.slots = new Slots(Math.max(2, Math.floor(cores / 2)));
  }

  async run(request: QueryRequest): Promise<QueryResult> {
    const { clock } = this.processes.options;
    if (this.waiting >= MAX_WAITING) throw tooBusy();
    this.waiting++;
    const came = clock.monotonic();
    return this.slots.run(async () => {
      this.waiting--;
      if (clock.monotonic() - came > MAX_WAIT_MS) throw tooBusy();
      return request.withState(async (state) => {
        const member = await this.take({ ...state, ...NO_LOGS });
        try {
          await this.setUp(member, state);
          return { resultJson: await this.perform(member.process, request), executedTo: state.executedTo() };
        } finally {
          this.free.push(member);
        }
      });
    });
  }

  /** A hook that is due runs on the query's own state. The executor's may already have that hook's writes. */
  private async setUp({ process, lent }: Member, state: RecentState): Promise<void> {
    const due = state.dueSetup(this.app.identity);
    if (!due || !this.app.hooks.includes(due.setup.hook)) return void (this.setup = null);
    const { start, hook } = due.setup;
    let { setup } = this;
    if (setup?.start !== start) {
      const end = await process.perform({ kind: 'setUp', ...due });
      if (end.kind !== 'answered')
        throw new PawlError('unavailable', `the app's ${hook} failed: ${end.reason}`);
      this.setup = setup = { start, writes: new Map(parseWrites(Buffer.from(end.answer))) };
    }
    const { writes } = setup;
    lent.storage = overlaid(state, async (read) => [await read(), writes]);
  }

  private async perform(process: AppProcess, { name, argsJson }: QueryCall): Promise<string> {
    const { clock, settings } = this.processes.options;
    const limitMs = Math.max(REAL_TIME.leastMs, REAL_TIME.limits * settings.txTimeoutMs);
    const timer = clock.setTimeout(() => process.stop(timedOut(limitMs)), limitMs);
    const end = await process.perform({ kind: 'query', name, argsJson });
    clock.clearTimeout(timer);
    if (end.kind === 'answered') return resultOf(end.answer);
    throw new PawlError('rejected', this.processes.bury(process, end, { hook: `query ${name}` }).reason);
  }

  private async take(storage: AppStorage): Promise<Member> {
    for (let member; (member = this.free.pop());) {
      member.lent.storage = storage;
      if (member.process.alive) return member;
    }
    const lent = { storage };
    const { process } = await this.processes
      .start('query', {
        ...storage,
        getMany: (keys) => lent.storage.getMany(keys),
        scan: (scan) => lent.storage.scan(scan),
      })
      .catch((error: unknown) => Promise.reject(new PawlError('unavailable', reasonOf(error))));
    return { process, lent };
  }
}

const tooBusy = (): PawlError => new PawlError('overloaded', 'too many queries are waiting for this chain');
