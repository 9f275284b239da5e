/** Lets a few bots trade, and shows the book. It starts a node of its own, unless `--url` names one. */
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { parseArgs } from 'node:util';
import { startNode } from 'pawl';
import { runBot } from './bots';
import { showMarket } from './screen';

const { values } = parseArgs({
  options: { url: { type: 'string' }, seconds: { type: 'string', default: '30' } },
});

async function trade(url: string): Promise<void> {
  const stop = new AbortController();
  setTimeout(() => stop.abort(), 1000 * Number(values.seconds)).unref();
  process.on('SIGINT', () => stop.abort());
  const bots = ['ada', 'bo', 'cy', 'di'].map((name) => runBot(name, url, stop.signal));
  await Promise.all([showMarket(url, stop.signal), ...bots]);
}

if (values.url) await trade(values.url);
else {
  const data = mkdtempSync(join(tmpdir(), 'pawl-exchange-'));
  process.once('exit', () => rmSync(data, { recursive: true, force: true }));
  const configFile = fileURLToPath(new URL('../pawl.yaml', import.meta.url));
  const node = await startNode({ data, configFile, http: { port: 0 }, logLevel: 'warn' });
  await trade(node.url ?? '').finally(() => node.close());
}
