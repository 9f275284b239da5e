import { defineApp } from 'pawl';
import { parseClaim, readPayment, type Payment, type Source } from './claim';
import type { Context, LedgerParams } from './params';
import { parseAccount, parseAmount, verifyTransfer, type Account, type Transfer } from './transfer';

const TX_GAS = 1000;

type Request = { readonly source: Source } | { readonly transfer: Transfer };

export default defineApp<LedgerParams, Request>({
  name: 'ledger',
  version: '1',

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
    // The log is the money now, until it is claimed there.
    ctx.emit('sent', { from, to, toChain, amount });
    return { balance };
  }
  const received = await add(ctx, to, BigInt(amount));
  ctx.emit('transfer', { from, to, amount });
  return { balance: to === from ? received : balance };
}

async function claim(ctx: Context, source: Source, index: number): Promise<Payment> {
  // Pawl lets a log be consumed any number of times. Paying only once is up to the app.
  const key = `claimed/${source.chain}/${source.block}/${source.logIndex}`;
  const payment = await readPayment(ctx, source);
  const claimedBy = await ctx.get<number>(key);
  if (claimedBy !== null) throw new Error(`Already claimed, by transaction ${claimedBy}`);
  ctx.set(key, index);
  await add(ctx, payment.to, BigInt(payment.amount));
  ctx.emit('claimed', { ...payment, source });
  return payment;
}

async function add(ctx: Context, account: Account, change: bigint): Promise<string> {
  const before = BigInt((await ctx.get<string>(`balance/${account}`)) ?? 0);
  const after = before + change;
  if (after < 0n) throw new Error(`Insufficient funds: the balance is ${before}`);
  ctx.set(`balance/${account}`, after === 0n ? null : String(after));
  return String(after);
}
