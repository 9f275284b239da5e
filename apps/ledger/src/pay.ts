/** Prints a signed transfer between two demo wallets, for `pawl submit`. */
import { demoWallet } from './wallet';

const [from, to, amount, nonce, origin = 'ledger.example/main'] = process.argv.slice(2);
if (!from || !to || !amount || !nonce) {
  console.error('usage: pay.ts FROM TO AMOUNT NONCE [ORIGIN]');
  process.exit(2);
}
const transfer = demoWallet(from).transfer({
  origin,
  to: demoWallet(to).account,
  amount,
  nonce: Number(nonce),
});
console.log(JSON.stringify(transfer));
