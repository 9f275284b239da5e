const CONFIG = `# Every key is optional, and those commented out show their defaults. Paths are relative to this file.

# Names your chains in all that they sign, as <origin>/<chain>. It is fixed at the first start.
# origin: example.com # the default is pawl.local/<hash of the key>

# Origins of the browser pages that may submit.
# cors: []

chains:
  main:
    # The code that runs over the order. Without it, blocks only group transactions.
    app: app.ts
    # Any JSON. The app gets it as ctx.params.
    # params: {}

    # Files or environment variables that hold bearer tokens. Without them, anyone who can connect may submit and read.
    # submitTokenFile: null
    # readTokenFile: null
    # submitTokenEnv: null
    # readTokenEnv: null

    # maxTxBytes: 131072

    # Submits get 429 while this many transactions wait for the app. Without it, there is no limit.
    maxUnexecutedTxs: 20000

    # Signs a Merkle root of the app's state about this often, so that \`pawl prove\` can prove any key. Without it, there is none.
    stateRoots: { everyMs: 1000 }

    # With a mempool, such as { windowMs: 2 }, what the app's check returns orders transactions by priority and nonce.
    # mempool: null

    # Other chains' logs for the app's onLog, such as [{ chain: east, topic: sent }].
    # inbox: []

    # A signed batch closes at either limit.
    # batch: { maxTxs: 10000, maxDelayMs: 200 }

    # A block closes at any of the first four. A transaction that outlasts txTimeoutMs reverts.
    # block: { maxTxs: 10000, maxBytes: 8388608, maxGas: 30000000, timeMs: 1000, txTimeoutMs: 1000 }

    # The app's cache of state, and how long its processes stay without work.
    # appHost: { cacheBytes: 201326592, idleMs: 60000, readAhead: true }

    # "local" finality is only as strong as this node's disk. The other kinds are "manual", "quorum" and "evm".
    # settlement: { kind: local, finalizeAfterMs: 1000 }

    # Finalized history beyond keepBytes moves to compressed files, and can still be read.
    # archive: { keepBytes: 268435456, segmentBytes: 67108864 }
`;

const APP = `import { defineApp } from 'pawl';

export default defineApp({
  name: 'counter',
  version: '1',

  // Runs for each transaction, in order. A throw undoes the transaction's writes and logs.
  async execute(tx, ctx) {
    const count = ((await ctx.get<number>('count')) ?? 0) + 1;
    ctx.set('count', count);
    ctx.emit('counted', { count, bytes: tx.body.length });
    return count; // The receipt's output.
  },
});
`;

export const COUNTER_TEST = `import assert from 'node:assert/strict';
import { test } from 'node:test';
import { testApp } from 'pawl/testing';
import counter from './app';

test('each new transaction counts once', async () => {
  const chain = await testApp(counter);
  for (const body of ['hello', 'world', 'hello']) await chain.submit(body);
  assert.equal(await chain.get('count'), 2);
});
`;

export const STARTER_FILES: Readonly<Record<string, string>> = { 'pawl.yaml': CONFIG, 'app.ts': APP };
