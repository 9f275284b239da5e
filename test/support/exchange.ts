import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { connect, type Chain } from '@pawl/client';
import type { ConfigInput } from '@pawl/node';
import { exchangeChains, ORIGIN, type ChainConfig } from '../../apps/exchange/src/mirrors-demo/network';
import type { Action } from '../../apps/exchange/src/request';
import { demoWallet, type Wallet } from '../../apps/exchange/src/wallet';
import { scratchDirectory } from './cleanup';
import { eventually } from './eventually';
import { startPawl, startServer, type Running, type Server } from './process';

export const ROOT = join(__dirname, '../..');
export const ADMIN_TOKEN = 'the-admin-token-of-this-test';
/** Longer than any test. */
export const NEVER_MS = 3_600_000;

/** Repeats each body in every place that an app can write to. `consume BLOCK` takes that block's log from `east`. */
const ECHO_APP = `export default { name: 'echo', version: '1',
  async execute(tx, ctx) {
    const text = tx.text();
    if (text.startsWith('consume ')) return ctx.consume({ chain: 'east', block: Number(text.slice(8)), logIndex: 0 });
    if (text.startsWith('throw ')) throw new Error(text);
    const key = text.slice(0, 200);
    ctx.set(key, text);
    ctx.emit(key, { [key]: text });
    return text;
  },
  queries: { echo: (args) => args, fail({ text }) { throw new Error(text); } },
};`;

export interface ExchangeOptions extends Omit<ConfigInput, 'chains'> {
  /** Each adds to the settings of the exchange's chain with that name, or else is another chain. The app `echo.js` is at hand. */
  readonly chains?: Readonly<Record<string, ChainConfig>>;
  readonly env?: Readonly<Record<string, string>>;
}

export interface Exchange extends Server {
  readonly cwd: string;
  /** The inspector's, as the node printed it. */
  readonly link: string;
  chain(name?: string): Chain;
  restart(args?: readonly string[]): Promise<Server>;
}

export function exchangeConfig({ chains = {}, ...rest }: Omit<ExchangeOptions, 'env'> = {}): ConfigInput {
  const own = exchangeChains(ROOT);
  const all = Object.keys({ ...own, ...chains }).map(
    (name) => [name, { ...own[name], ...chains[name] }] as const,
  );
  return { origin: ORIGIN, ...rest, chains: Object.fromEntries(all) };
}

export function linkIn(line = ''): string {
  expect(line).toMatch(/^pawl inspector on http:\/\/127\.0\.0\.1:\d+\/inspector\//);
  return line.trim().split(' ').at(-1) as string;
}

/** `pawl serve --inspect` with the exchange's two chains. */
export async function startExchange({ env, ...config }: ExchangeOptions = {}): Promise<Exchange> {
  const cwd = scratchDirectory();
  writeFileSync(join(cwd, 'echo.js'), ECHO_APP);
  writeFileSync(join(cwd, 'pawl.yaml'), JSON.stringify(exchangeConfig(config)));
  const options = { cwd, args: ['--inspect'], env: { PAWL_ADMIN_TOKEN: ADMIN_TOKEN, ...env } };
  const server = await startServer(options);
  const { url, data, port } = server;
  return {
    ...server,
    cwd,
    link: await eventually(() => linkIn(server.stdout().split('\n')[1])),
    chain: (chain = 'main') => connect({ url, chain, token: ADMIN_TOKEN }),
    restart: (args = options.args) => startServer({ ...options, args, data, port }),
  };
}

/** `pawl inspect` on a directory. */
export async function inspectDirectory(data: string): Promise<Running & { readonly link: string }> {
  const running = startPawl(['inspect', '--data', data, '--port', '0']);
  return { ...running, link: await eventually(() => linkIn(running.stdout())) };
}

export const depositFor = ({ owner }: Wallet, asset: string, amount = 1_000_000): string =>
  JSON.stringify({ owner, asset, amount });

/** A trader with a million of each asset. */
export async function fundedTrader(node: Pick<Exchange, 'chain'>, name: string): Promise<Wallet> {
  const wallet = demoWallet(name, `${ORIGIN}/main`);
  await node.chain('bank').submitMany([depositFor(wallet, 'base'), depositFor(wallet, 'quote')]);
  await node.chain('bank').admin.flush();
  await eventually(async () =>
    expect((await node.chain().state(`account/${wallet.owner}`)).value).toMatchObject({ quote: 1_000_000 }),
  );
  return wallet;
}

export const sell = (price: number, size: number, goodTill?: number): Action => ({
  type: 'place',
  side: 'sell',
  price,
  size,
  goodTill,
});
export const buy = (price: number, size: number): Action => ({ type: 'place', side: 'buy', price, size });
