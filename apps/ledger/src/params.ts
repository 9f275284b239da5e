import type { AppContext } from 'pawl';
import type { Account } from './transfer';

export interface LedgerParams {
  /** The money at genesis. */
  readonly balances?: Readonly<Record<Account, string>>;
  /** The other ledgers on this node that money may go to and come from. */
  readonly peers?: readonly string[];
  /** By followed chain, the address of the contract whose `Deposited` logs count. */
  readonly vaults?: Readonly<Record<string, string>>;
}

export type Context = AppContext<LedgerParams>;
