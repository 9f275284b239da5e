/** An operator and three mirrors, as real processes. With `--cheat`, the operator changes its app midway and is caught. */
import { mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { layOutNetwork } from './network';
import { freePort, killAll, ROOT } from './processes';
import { showCheating, showFinality, showOutage, startAll } from './scenes';

const { values } = parseArgs({ options: { cheat: { type: 'boolean' } } });

// Without this, a signal would skip the handler that stops the nodes and removes their data.
for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, () => process.exit(1));
const directory = realpathSync(mkdtempSync(join(tmpdir(), 'pawl-mirrors-')));
process.once('exit', () => {
  killAll();
  rmSync(directory, { recursive: true, force: true, maxRetries: 3 });
});

const network = await layOutNetwork({ root: ROOT, directory, freePort, pollMs: 1000 });
await startAll(network);
await showFinality(network);
await (values.cheat ? showCheating(network) : showOutage(network));
process.exit();
