import { generateKeyPairSync, sign, verify } from 'node:crypto';
import { compareBuilds } from '../comparison';
import { BULK, drive, using } from '../load';
import { startWithApp } from '../pawl';
import { perSecond } from '../report';
import type { Scenario } from '../scenario';

const ORDERS = 40_000;
const SIGNATURE_BYTES = 64;

/**
 * A body is a signature and then an order. Each order finds its best match with `list`. A build that has no
 * `prepare` checks the signature in `check`, and again in `execute`.
 */
const BOOK = `import { createPublicKey, verify } from 'node:crypto';
let key;
function verified({ body }) {
  const message = body.subarray(${SIGNATURE_BYTES});
  const order = JSON.parse(Buffer.from(message).toString());
  key ??= createPublicKey({ format: 'jwk', key: { kty: 'OKP', crv: 'Ed25519', x: order.owner } });
  if (!verify(null, message, key, body.subarray(0, ${SIGNATURE_BYTES}))) throw new Error('bad signature');
  return order;
}
const digits = (n) => String(n).padStart(9, '0');
export default {
  name: 'book',
  version: '1',
  prepare: verified,
  check: (tx) => void (tx.prepared ?? verified(tx)),
  async execute(tx, ctx) {
    let { buys, price, size } = tx.prepared ?? verified(tx);
    while (size > 0) {
      const [best] = await ctx.list(buys ? 'ask/' : 'bid/', { limit: 1, reverse: !buys });
      if (!best || (buys ? best.value.price > price : best.value.price < price)) break;
      const filled = Math.min(size, best.value.size);
      ctx.set(best.key, filled === best.value.size ? null : { ...best.value, size: best.value.size - filled });
      ctx.emit('trade', { price: best.value.price, size: filled });
      size -= filled;
    }
    const key = buys ? 'bid/' + digits(price) + digits(999999999 - tx.index) : 'ask/' + digits(price) + digits(tx.index);
    if (size > 0) ctx.set(key, { price, size });
    ctx.set('orders', (await ctx.get('orders')) + 1);
  },
};`;

const ROWS = {
  orders: ['Orders, from submit to sealed block', perSecond],
  signatures: ['Their signatures alone, on one core', perSecond],
} as const;

export const orderBook: Scenario = {
  name: 'order-book',
  description: 'signed orders, matched by price and time with list',
  async run(settings) {
    const { publicKey, privateKey } = generateKeyPairSync('ed25519');
    const owner = publicKey.export({ format: 'jwk' }).x;
    const bodies = Array.from({ length: Math.ceil(ORDERS * settings.scale) }, (_, nonce) => {
      const buys = Math.random() < 0.5;
      const price = (buys ? 980 : 990) + Math.floor(Math.random() * 30);
      const message = Buffer.from(JSON.stringify({ owner, nonce, buys, price, size: 1 + (nonce % 9) }));
      return Buffer.concat([sign(null, message, privateKey), message]);
    });

    function signatureRate(): number {
      const [some, began] = [bodies.slice(0, 5000), performance.now()];
      for (const body of some)
        verify(null, body.subarray(SIGNATURE_BYTES), publicKey, body.subarray(0, SIGNATURE_BYTES));
      return (1000 * some.length) / (performance.now() - began);
    }

    await compareBuilds(settings, ROWS, async (program) => ({
      signatures: signatureRate(),
      orders: await using(startWithApp(BOOK, {}, { program }), async (pawl) => {
        const left = [...bodies];
        const chain = pawl.client();
        async function catchUp(): Promise<void> {
          // A slow build needs longer than a flush waits.
          while ((await chain.state('orders')).executedTo < bodies.length)
            await pawl.catchUp().catch(() => undefined);
        }
        const { rate } = await drive({ ...pawl, catchUp }, BULK, { txs: bodies.length }, (count) =>
          left.splice(0, count),
        );
        const { value } = await chain.state('orders');
        if (value !== bodies.length)
          throw new Error(`Only ${Number(value)} of ${bodies.length} orders succeeded`);
        return rate;
      }),
    }));
  },
};
