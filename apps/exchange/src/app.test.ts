import fc from 'fast-check';
import { testApp } from 'pawl/testing';
import exchange from './app';
import { MAX_MATCHES } from './book';
import { demoWallet } from './wallet';

const START = 1_700_000_000_000;
const FUNDS = { base: 40, quote: 400 };

/** A matching engine that nobody could get wrong: one array of orders, sorted anew for each match. */
class NaiveExchange {
  orders = [];
  trades = [];
  balances = {};
  now = START;

  /** What an owner has and does not hold in orders. */
  free(owner, asset) {
    const own = this.orders.filter(
      (order) => order.owner === owner && (order.side === 'buy') === (asset === 'quote'),
    );
    return own.reduce(
      (sum, { size, price }) => sum - size * (asset === 'quote' ? price : 1),
      this.balances[owner][asset],
    );
  }

  passTime(ms) {
    this.now += ms;
    this.orders = this.orders.filter(({ goodTill = Infinity }) => goodTill > this.now);
  }

  apply({ owner, nonce, type, ...request }) {
    if (type === 'cancel') this.orders = this.orders.filter(({ id }) => id !== `${owner}/${request.order}`);
    else if (type === 'place') this.place({ ...request, owner, id: `${owner}/${nonce}` });
    else if (this.free(owner, request.asset) >= request.amount)
      this.balances[owner][request.asset] -= request.amount;
  }

  place(taker) {
    const { owner, side, goodTill = Infinity } = taker;
    const sign = side === 'buy' ? 1 : -1;
    const isFunded =
      side === 'buy'
        ? this.free(owner, 'quote') >= taker.size * taker.price
        : this.free(owner, 'base') >= taker.size;
    if (!isFunded || goodTill <= this.now) return;
    const makers = this.orders.filter(
      (order) => order.side !== side && sign * order.price <= sign * taker.price,
    );
    for (const maker of makers.sort((a, b) => sign * (a.price - b.price))) {
      const size = Math.min(maker.size, taker.size);
      if (size === 0) break;
      for (const [order, direction] of [
        [taker, sign],
        [maker, -sign],
      ]) {
        order.size -= size;
        this.balances[order.owner].base += direction * size;
        this.balances[order.owner].quote -= direction * size * maker.price;
      }
      this.trades.push({ maker: maker.id, taker: taker.id, side, price: maker.price, size });
    }
    this.orders = [...this.orders, taker].filter(({ size }) => size > 0);
  }

  depth(side) {
    const own = this.orders.filter((order) => order.side === side);
    const prices = [...new Set(own.map(({ price }) => price))].sort((a, b) =>
      side === 'buy' ? b - a : a - b,
    );
    return prices.map((price) => ({
      price,
      size: own.reduce((sum, order) => sum + (order.price === price ? order.size : 0), 0),
    }));
  }
}

async function openMarket(names, funds = FUNDS) {
  const chain = await testApp(exchange, { time: START });
  const wallets = names.map((name) => demoWallet(name, chain.origin));
  for (const { owner } of wallets)
    for (const [asset, amount] of Object.entries(funds))
      await chain.deliver({ chain: 'bank', topic: 'deposit', data: { owner, asset, amount } });
  return { chain, wallets };
}

const between = (min, max) => fc.integer({ min, max });
const action = fc.oneof(
  {
    weight: 6,
    arbitrary: fc.record(
      {
        type: fc.constant('place'),
        side: fc.constantFrom('buy', 'sell'),
        price: between(8, 12),
        size: between(1, 9),
        goodFor: between(0, 40),
      },
      { requiredKeys: ['type', 'side', 'price', 'size'] },
    ),
  },
  { weight: 2, arbitrary: fc.record({ type: fc.constant('cancel'), back: between(1, 4) }) },
  {
    weight: 1,
    arbitrary: fc.record({
      type: fc.constant('withdraw'),
      asset: fc.constantFrom('base', 'quote'),
      amount: between(1, 30),
    }),
  },
);
const step = fc.record({
  requests: fc.array(fc.tuple(between(0, 2), action), { minLength: 1, maxLength: 5 }),
  passMs: between(0, 15),
});

test('the exchange makes the trades of a naive engine, and neither makes nor loses money', async () => {
  const seen = { trade: 0, cancelled: 0, expired: 0, withdrawal: 0 };
  const property = fc.asyncProperty(fc.array(step, { minLength: 5, maxLength: 25 }), async (steps) => {
    const { chain, wallets } = await openMarket(['a', 'b', 'c']);
    const naive = new NaiveExchange();
    for (const { owner } of wallets) naive.balances[owner] = { ...FUNDS };
    const logs = [];
    const keep = (receipts) => logs.push(...receipts.flatMap((receipt) => receipt.logs));

    for (const { requests, passMs } of steps) {
      const bodies = requests.map(([who, { goodFor, back, ...fields }]) =>
        wallets[who].sign({
          ...fields,
          goodTill: goodFor === undefined ? undefined : naive.now + goodFor,
          order: back && Math.max(0, wallets[who].nonce - back),
        }),
      );
      keep(await chain.block(bodies));
      const waiting = bodies.map((body) => JSON.parse(body.split(' ')[0]));
      while (waiting.length > 0) {
        // A cancel goes first, unless its owner has an earlier request that still waits.
        const isOwnersFirst = (request) => waiting.find(({ owner }) => owner === request.owner) === request;
        naive.apply(
          waiting.splice(
            Math.max(
              0,
              waiting.findIndex((each) => each.type === 'cancel' && isOwnersFirst(each)),
            ),
            1,
          )[0],
        );
      }
      naive.passTime(passMs);
      keep(await chain.advance(passMs));
    }

    const dataOf = (topic) => logs.filter((log) => log.topic === topic).map(({ data }) => data);
    expect(dataOf('trade')).toEqual(naive.trades);
    expect(await chain.query('depth')).toEqual({ bids: naive.depth('buy'), asks: naive.depth('sell') });
    const [accounts, book] = await Promise.all([
      chain.list('account/'),
      chain.list('book/', { limit: 1000 }),
    ]);
    for (const { owner, nonce } of wallets)
      expect(await chain.query('account', { owner })).toEqual({
        nonce,
        base: naive.free(owner, 'base'),
        quote: naive.free(owner, 'quote'),
      });
    for (const asset of ['base', 'quote']) {
      const amounts = [
        ...accounts.map(({ value }) => value[asset]),
        ...book.map(
          ({ value: { side, price, size } }) =>
            ({ buy: { quote: price * size }, sell: { base: size } })[side][asset] ?? 0,
        ),
        ...dataOf('withdrawal').map((each) => (each.asset === asset ? each.amount : 0)),
      ];
      expect(amounts.reduce((sum, amount) => sum + amount)).toBe(wallets.length * FUNDS[asset]);
    }
    for (const topic of Object.keys(seen)) seen[topic] += dataOf(topic).length;
  });
  await fc.assert(property, { seed: 20_261, numRuns: 100 });
  expect(Math.min(...Object.values(seen))).toBeGreaterThan(50);
});

test('an order that has expired does not trade, even before its timer has fired', async () => {
  const { chain, wallets } = await openMarket(['a', 'b']);
  await chain.submit(
    wallets[0].sign({ type: 'place', side: 'sell', price: 10, size: 1, goodTill: START + 5 }),
  );
  chain.setTime(START + 5);
  expect(
    await chain.submit(wallets[1].sign({ type: 'place', side: 'buy', price: 10, size: 1 })),
  ).toMatchObject({
    output: { filled: 0, resting: 1 },
    logs: [{ topic: 'expired' }],
  });
  expect(await chain.advance(0)).toEqual([]);
});

test('an order that meets too many others gives back what is left, and leaves the book uncrossed', async () => {
  const { chain, wallets } = await openMarket(['a', 'b'], { base: 1000, quote: 1000 });
  await chain.block(
    Array.from({ length: MAX_MATCHES + 1 }, () =>
      wallets[0].sign({ type: 'place', side: 'sell', price: 1, size: 1 }),
    ),
  );
  const { output } = await chain.submit(wallets[1].sign({ type: 'place', side: 'buy', price: 1, size: 900 }));
  expect(output).toEqual({ filled: MAX_MATCHES, resting: 0 });
  expect(await chain.query('account', { owner: wallets[1].owner })).toMatchObject({
    quote: 1000 - MAX_MATCHES,
  });
  expect(await chain.query('depth')).toEqual({ bids: [], asks: [{ price: 1, size: 1 }] });
});

test.each([
  ['no signature', () => '{}', 'JSON, a space and a signature'],
  ['another chain', () => demoWallet('a', 'other/main').sign({ type: 'cancel', order: 0 }), 'origin must be'],
  ['no deposit', (_, origin) => demoWallet('z', origin).sign({ type: 'cancel', order: 0 }), 'Deposit first'],
  [
    'a changed size',
    (wallet) =>
      wallet.sign({ type: 'place', side: 'buy', price: 1, size: 1 }).replace('"size":1', '"size":2'),
    'signature is not',
  ],
  [
    'a negative amount',
    (wallet) => wallet.sign({ type: 'withdraw', asset: 'base', amount: -1 }),
    'amount must be',
  ],
  [
    'the asset "nonce"',
    (wallet) => wallet.sign({ type: 'withdraw', asset: 'nonce', amount: 1 }),
    'asset must be',
  ],
  [
    'a price as text',
    (wallet) => wallet.sign({ type: 'place', side: 'buy', price: '1', size: 1 }),
    'price must be',
  ],
])('a request with %s is refused', async (_, body, detail) => {
  const { chain, wallets } = await openMarket(['a']);
  await expect(chain.submit(body(wallets[0], chain.origin))).rejects.toThrow(detail);
});
