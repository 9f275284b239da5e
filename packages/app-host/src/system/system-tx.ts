// Executing a system transaction. Its body is only a claim: one that does not hold throws before anything is written.
import {
  DELETED,
  INBOX_PREFIX,
  movedPast,
  parseClaim,
  queueKeyOf,
  subscribed,
  TIMER_PREFIX,
  voided,
} from '@pawl/actors';
import type { SystemClaim, Cursor, DueLogVerdict, StoredTimer } from '@pawl/actors';
import { canonicalJson } from '@pawl/protocol';
import type { App, AppContext } from '../define-app';
import type { Call } from '../engine/call';
import type { SystemState } from './system-state';

/** How many timers' records are read together. */
const TIMERS_PER_READ = 256;

export interface SystemCall {
  readonly app: App<unknown>;
  readonly state: SystemState;
  readonly call: Call;
  readonly ctx: AppContext<unknown>;
}

type ClaimOf<Kind extends SystemClaim['kind']> = Extract<SystemClaim, { kind: Kind }>;

/** Gives the receipt's output. */
export async function executeSystemTx(body: Uint8Array, salt: string, system: SystemCall): Promise<unknown> {
  const claim = parseClaim(body, salt);
  if (!claim) throw voided("it is malformed, or lacks the chain's salt");
  switch (claim.kind) {
    case 'open':
      return null;
    case 'timer':
      return fire(claim, system);
    case 'subscribe':
      return subscribe(claim, system);
    case 'pass':
      return void (await moveCursors(claim, 'none', system));
    case 'log':
      return deliver(claim, system);
  }
}

async function fire(claim: ClaimOf<'timer'>, { app, state, call, ctx }: SystemCall): Promise<unknown> {
  const { key, at } = claim;
  const { timestamp } = ctx.block;
  if (!app.onTimer) throw voided('the app has no onTimer');
  if (timestamp < at) throw voided("the block is older than the timer's time");
  if (!(await state.isFirstInQueue(call, queueKeyOf(claim), timestamp)))
    throw voided('the timer was removed or replaced, or another is due before it');
  const record = TIMER_PREFIX + key;
  const timer = await state.get<StoredTimer>(call, record, () => state.nextRecords(TIMERS_PER_READ));
  call.spend(record, DELETED);
  return app.onTimer({ key, at, data: timer?.data }, ctx);
}

async function subscribe({ chain, filters }: ClaimOf<'subscribe'>, system: SystemCall): Promise<void> {
  const cursors = subscribed(await cursorsOf(chain, system), filters);
  system.call.spend(INBOX_PREFIX + chain, canonicalJson(cursors));
}

async function deliver(claim: ClaimOf<'log'>, system: SystemCall): Promise<unknown> {
  const { app, ctx } = system;
  const { chain, block, logIndex } = claim;
  if (!app.onLog) throw voided('the app has no onLog');
  const log = await moveCursors(claim, 'this', system);
  return app.onLog({ chain, block, logIndex, ...log }, ctx);
}

const FALSE_BECAUSE: Readonly<Record<DueLogVerdict, string>> = {
  this: 'it passes a log that is due',
  earlier: 'an earlier log is due',
  none: 'the log was delivered already, or the inbox does not take it',
  not_yet: "the log's block cannot be consumed yet",
};

/** The block depends on the log that a claim names, as after `ctx.consume`. */
async function moveCursors(
  { chain, block, logIndex }: ClaimOf<'log' | 'pass'>,
  claimed: DueLogVerdict,
  system: SystemCall,
): ReturnType<AppContext['consume']> {
  const { state, call, ctx } = system;
  const upTo = { chain, block, logIndex };
  const cursors = await cursorsOf(chain, system);
  const found = await state.searchDueLog(call, { upTo, cursors });
  if (found !== claimed) throw voided(FALSE_BECAUSE[found]);
  const log = await ctx.consume(upTo);
  call.spend(INBOX_PREFIX + chain, canonicalJson(movedPast(cursors, upTo)));
  return log;
}

async function cursorsOf(chain: string, { state, call }: SystemCall): Promise<Cursor[]> {
  return (await state.get<Cursor[]>(call, INBOX_PREFIX + chain)) ?? [];
}
