import { createHash } from 'node:crypto';
import type { InboxLog } from 'pawl';
import type { Context, Vault } from './params';
import { parseAccount, parseAmount, type Account } from './transfer';

/** Where a log stands on another chain. */
export interface Source {
  readonly chain: string;
  readonly block: number;
  readonly logIndex: number;
}

/** Relays a log that no inbox delivers. It needs no signature: the log says whose the money is. */
export interface Claim {
  readonly claim: Source;
  /** The same bytes keep their first receipt, so a claim that came too early is sent again with a new number. */
  readonly attempt?: number;
}

export interface Payment {
  readonly to: Account;
  readonly amount: string;
}

/** The topic of `event Deposited(bytes32 ledger, bytes32 account, uint256 amount)`. */
export const DEPOSITED = '0x8a8b2b6a1656d7c9495240349ba14925caa848565b4fe5380239e882747fc591';
const THREE_WORDS = /^0x([0-9a-f]{64})([0-9a-f]{64})([0-9a-f]{64})$/;

/** How a deposit names its ledger, so that no second one can pay it out. */
export function ledgerId(origin: string): string {
  return createHash('sha256').update(origin).digest('hex');
}

/** Null for a transaction that is not meant as a claim. */
export function parseClaim(json: unknown): Source | null {
  const { claim } = (json ?? {}) as Record<string, unknown>;
  if (claim === undefined) return null;
  const { chain, block, logIndex } = (claim ?? {}) as Record<string, unknown>;
  if (typeof chain === 'string' && isCount(block) && isCount(logIndex)) return { chain, block, logIndex };
  throw new Error("claim must hold a chain's name, and block and logIndex as whole numbers");
}

/** Throws unless this ledger takes money from there. Gives the vault, if the source is a followed chain. */
export function requireTrusted(ctx: Context, source: Source): Vault | undefined {
  const { peers = [], vaults = {} } = ctx.params;
  const vault = Object.hasOwn(vaults, source.chain) ? vaults[source.chain] : undefined;
  if (vault === undefined && !peers.includes(source.chain))
    throw new Error(`This ledger takes no money from ${source.chain}`);
  if (vault !== undefined) requireIndexed(vault, source);
  return vault;
}

/** What the log owes on this ledger. Throws unless a source that it trusts wrote the log, and meant it for here. */
export function paymentIn(ctx: Context, log: InboxLog): Payment {
  const vault = requireTrusted(ctx, log);
  if ('topic' in log) {
    if (log.topic !== 'sent' || !ctx.params.peers?.includes(log.chain))
      throw new Error('The log is not of money sent to another ledger');
    const { toChain, to, amount } = log.data as Record<string, unknown>;
    if (toChain !== ctx.chain)
      throw new Error(`The money was sent to ${String(toChain)}, and this is ${ctx.chain}`);
    return { to: parseAccount('to', to), amount: parseAmount('amount', amount) };
  }

  if (log.origin !== vault?.address.toLowerCase())
    throw new Error(`The log is from ${log.origin}, which is not the vault`);
  const [, ledger, to, amount] = THREE_WORDS.exec(log.data) ?? [];
  if (log.topics[0] !== DEPOSITED || !to) throw new Error('The log is not of a deposit');
  if (ledger !== ledgerId(ctx.origin)) throw new Error('The deposit is for another ledger');
  return { to, amount: String(BigInt(`0x${amount}`)) };
}

/** Pawl would ask the RPC for an older block, and wait for it. If the RPC has dropped it, one claim stalls the ledger. */
function requireIndexed({ startBlock }: Vault, { chain, block }: Source): void {
  if (!isCount(startBlock)) throw new Error(`params.vaults.${chain} needs an address and a startBlock`);
  if (block < startBlock) throw new Error(`Deposits from ${chain} count from block ${startBlock} on`);
}

function isCount(value: unknown): value is number {
  return Number.isSafeInteger(value) && (value as number) >= 0;
}
