import { defineApp, type InboxLog } from 'pawl';
import { parseClaim, paymentIn, requireTrusted, type Payment, type Source } from './claim';
import type { Context, LedgerParams } from './params';
import { parseAccount, parseAmount, verifyTransfer, type Account, type Transfer } from './transfer';

const TX_GAS = 1000;

type Request = { readonly source: Source } | { readonly transfer: Transfer };

export default defineApp<LedgerParams, Request>({
  name: 'ledger',
  version: '2',

  // Checks each signature once, ahead of execution, and keeps what can never succeed out of the order.
  prepare(tx) {
    const json = tx.json();
    const source = parseClaim(json);
    return source ? { source } : { transfer: verifyTransfer(json) };
  },

  async genesis(ctx) {
    for (const [account, amount] of Object.entries(ctx.params.balances ?? {}))
      await add(
        ctx,
        parseAccount(`"${account}"`, account),
        BigInt(parseAmount(`The balance of ${account}`, amount)),
      );
  },

  execute({ prepared: request, index }, ctx) {
    ctx.useGas(TX_GAS);
    return 'source' in request ? claim(ctx, request.source, index) : transfer(ctx, request.transfer);
  },

  onLog: (log, ctx) => payOut(ctx, log, 'inbox'),
});

async function transfer(
  ctx: Context,
  { origin, from, to, toChain, amount, nonce }: Transfer,
): Promise<{ balance: string }> {
  if (origin !== ctx.origin) throw new Error(`The transfer is for ${origin}, and this is ${ctx.origin}`);

  const expected = (await ctx.get<number>(`nonce/${from}`)) ?? 0;
  if (nonce !== expected) throw new Error(`The sender's next nonce is ${expected}, not ${nonce}`);
  ctx.set(`nonce/${from}`, nonce + 1);
  // A transfer that bounces still spends its nonce, so nobody can send it again once the money is there.
  ctx.savepoint();

  const balance = await add(ctx, from, -BigInt(amount));
  if (toChain !== undefined) {
    if (!(ctx.params.peers ?? []).includes(toChain))
      throw new Error(`This ledger sends no money to ${toChain}`);
    // The log is the money now, until that ledger's inbox delivers it.
    ctx.emit('sent', { from, to, toChain, amount });
    return { balance };
  }
  const received = await add(ctx, to, BigInt(amount));
  ctx.emit('transfer', { from, to, amount });
  return { balance: to === from ? received : balance };
}

async function claim(ctx: Context, source: Source, index: number): Promise<Payment> {
  requireTrusted(ctx, source);
  return payOut(ctx, { ...source, ...(await ctx.consume(source)) }, index);
}

/** The inbox delivers a log once, but a claim may name the same log, before or after. So each payment is recorded. */
async function payOut(ctx: Context, log: InboxLog, by: number | 'inbox'): Promise<Payment> {
  const { chain, block, logIndex } = log;
  const key = `claimed/${chain}/${block}/${logIndex}`;
  const payment = paymentIn(ctx, log);
  const paidBy = await ctx.get<typeof by>(key);
  if (paidBy !== null)
    throw new Error(`Already claimed, by ${paidBy === 'inbox' ? 'the inbox' : `transaction ${paidBy}`}`);
  ctx.set(key, by);
  await add(ctx, payment.to, BigInt(payment.amount));
  ctx.emit('claimed', { ...payment, source: { chain, block, logIndex } });
  return payment;
}

async function add(ctx: Context, account: Account, change: bigint): Promise<string> {
  const before = BigInt((await ctx.get<string>(`balance/${account}`)) ?? 0);
  const after = before + change;
  if (after < 0n) throw new Error(`Insufficient funds: the balance is ${before}`);
  ctx.set(`balance/${account}`, after === 0n ? null : String(after));
  return String(after);
}
