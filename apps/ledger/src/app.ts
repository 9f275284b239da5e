import { defineApp, type AppContext } from 'pawl';
import { parseAccount, parseAmount, verifyTransfer, type Account } from './transfer';

export interface LedgerParams {
  /** All the money there will ever be. */
  readonly balances?: Readonly<Record<Account, string>>;
}

type Context = AppContext<LedgerParams>;

const TRANSFER_GAS = 1000;

export default defineApp<LedgerParams>({
  name: 'ledger',
  version: '1',

  // Keeps what can never succeed out of the order.
  check(tx) {
    verifyTransfer(tx.json());
  },

  async genesis(ctx) {
    for (const [account, amount] of Object.entries(ctx.params.balances ?? {}))
      await add(
        ctx,
        parseAccount(`"${account}"`, account),
        BigInt(parseAmount(`The balance of ${account}`, amount)),
      );
  },

  async execute(tx, ctx) {
    ctx.useGas(TRANSFER_GAS);
    // Again, because the order may hold transactions from before this `check` was in force.
    const { origin, from, to, amount, nonce } = verifyTransfer(tx.json());
    if (origin !== ctx.origin) throw new Error(`The transfer is for ${origin}, and this is ${ctx.origin}`);

    const expected = (await ctx.get<number>(`nonce/${from}`)) ?? 0;
    if (nonce !== expected) throw new Error(`The sender's next nonce is ${expected}, not ${nonce}`);
    ctx.set(`nonce/${from}`, nonce + 1);
    // A transfer that bounces still spends its nonce, so nobody can send it again once the money is there.
    ctx.savepoint();

    const balance = await add(ctx, from, -BigInt(amount));
    const received = await add(ctx, to, BigInt(amount));
    ctx.emit('transfer', { from, to, amount });
    return { balance: to === from ? received : balance };
  },
});

async function add(ctx: Context, account: Account, change: bigint): Promise<string> {
  const before = BigInt((await ctx.get<string>(`balance/${account}`)) ?? 0);
  const after = before + change;
  if (after < 0n) throw new Error(`Insufficient funds: the balance is ${before}`);
  ctx.set(`balance/${account}`, after === 0n ? null : String(after));
  return String(after);
}
