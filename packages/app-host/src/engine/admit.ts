import type { Ticket } from '@pawl/actors';
import type { App, AppTx, ChainContext } from '../define-app';
import type { AppState } from '../state/app-state';
import { unsequencedTx } from './app-tx';
import { isRevert, packPrepared, unpackPrepared, type Packed, type Prepared } from './prepared';
import { ReadingCall, type Ruling } from './reading-call';
import { reasonOf } from './reason';
import { ticketOf } from './ticket';

export interface Passed {
  readonly kind: 'passed';
  /** What `prepare` made of the body, or null if the app has no `prepare`. */
  readonly prepared: Packed | null;
  readonly ticket: Ticket | null;
}

export type Admission = Passed | Ruling;

/** What `check` is run with. */
export interface CheckTerms {
  readonly state: AppState;
  /** Without a mempool, `check` may return anything. */
  readonly hasMempool: boolean;
}

/** Null if the app has no `prepare`. */
export async function prepare(
  app: App<unknown>,
  chain: ChainContext<unknown>,
  tx: Omit<AppTx, 'index'>,
): Promise<Prepared | null> {
  try {
    return app.prepare ? packPrepared(await app.prepare({ ...tx }, { ...chain })) : null;
  } catch (thrown) {
    return { kind: 'reverted', code: 'app', reason: reasonOf(thrown) };
  }
}

/** Runs `prepare` on a body, and then `check` if there are terms for it. */
export async function admit(
  app: App<unknown>,
  chain: ChainContext<unknown>,
  body: Uint8Array,
  terms: CheckTerms | null,
  onHook?: () => void,
): Promise<Admission> {
  onHook?.();
  const tx = unsequencedTx(body);
  const prepared = await prepare(app, chain, tx);
  if (prepared && isRevert(prepared)) return prepared;
  if (!terms || !app.check) return { kind: 'passed', prepared, ticket: null };
  onHook?.();
  // `check` gets a copy too, so that it sees just what `execute` will.
  const read = await new ReadingCall(chain, terms.state).read(async (ctx) => {
    const returned = await app.check?.(prepared ? { ...tx, prepared: unpackPrepared(prepared) } : tx, ctx);
    return terms.hasMempool ? ticketOf(returned) : null;
  });
  return read.kind === 'returned' ? { kind: 'passed', prepared, ticket: read.value } : read;
}
