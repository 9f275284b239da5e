import type { AppContext } from 'pawl';
import type { Account } from './transfer';

export interface LedgerParams {
  /** The money at genesis. */
  readonly balances?: Readonly<Record<Account, string>>;
  /** The other ledgers on this node that money may go to and come from. */
  readonly peers?: readonly string[];
  /** By followed chain, the contract whose `Deposited` logs count. */
  readonly vaults?: Readonly<Record<string, Vault>>;
}

export interface Vault {
  readonly address: string;
  /** The first block whose deposits count: the followed chain's `startBlock`, or a later one. */
  readonly startBlock: number;
}

export type Context = AppContext<LedgerParams>;
