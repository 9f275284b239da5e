// Takes the pictures of the inspector for the README and the docs, from the built `pawl` with the exchange's bots at work.
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { startNode } from 'pawl';
import { connect } from 'pawl/client';
import { runBot } from '../apps/exchange/src/bots';
import { demoWallet } from '../apps/exchange/src/wallet';
import { startBrowser } from '../test/support/chromium';
import { onTestEnd, runCleanups, scratchDirectory } from '../test/support/cleanup';

const ROOT = join(import.meta.dirname, '..');
/** The meters show a minute. */
const WARM_UP_MS = 60_000;
const DRAWN_MS = 1500;

async function routesAt(url: string): Promise<Record<string, string>> {
  const chain = connect({ url });
  const { number } = await chain.block('latest');
  for (let block = number - 10; ; block--) {
    const { receipts = [] } = await chain.block(block, { receipts: true });
    const trade = receipts.find(({ logs }) => logs.filter(({ topic }) => topic === 'trade').length === 1);
    if (!trade) continue;
    return {
      inspector: `chains/main?tx=${trade.index}`,
      'inspector-key': `state/main?key=account/${demoWallet('ada', '').owner}`,
      'inspector-block': `chains/main?block=${block}`,
      'inspector-system': 'system',
      'inspector-actor': 'actors/main/block-producer',
    };
  }
}

const stop = new AbortController();
const browser = await startBrowser();
try {
  const configFile = join(ROOT, 'apps/exchange/pawl.yaml');
  const node = await startNode({
    data: scratchDirectory(),
    configFile,
    http: { port: 0, inspector: true },
    logLevel: 'warn',
  });
  onTestEnd(() => node.close());
  const url = node.url ?? '';
  const bots = Promise.all(['ada', 'bo', 'cy', 'di'].map((name) => runBot(name, url, stop.signal)));
  await sleep(WARM_UP_MS);
  const page = await browser.newPage({ viewport: { width: 1440, height: 900 }, deviceScaleFactor: 1.5 });
  for (const [name, route] of Object.entries(await routesAt(url))) {
    await page.goto(`${url}/inspector/#/${route}`);
    await sleep(DRAWN_MS);
    await page.screenshot({ path: join(ROOT, `docs/images/${name}.png`) });
  }
  stop.abort();
  await bots;
} finally {
  stop.abort();
  await browser.close();
  await runCleanups();
}
