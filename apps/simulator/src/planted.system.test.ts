// The simulator's checks of timers, the inbox, the mempool, state roots and uploads are only of use if a fault in those fails a seed.
import { buildPatched } from '../../../test/support/patched-build';
import { runSimulator, SIMULATOR_TIMEOUT_MS } from '../../../test/support/simulator';

jest.setTimeout(SIMULATOR_TIMEOUT_MS);

const [ACTORS, HOST] = ['packages/actors/src', 'packages/app-host/src'];

test.each([
  ['a timer whose hook throws is not spent', `${HOST}/engine/call.ts`, 'this.savepoint(true);', ''],
  [
    'a stale claim fires its timer',
    `${HOST}/system/system-state.ts`,
    'return first === place;',
    'return true;',
  ],
  [
    'a replaced timer keeps its place in the queue',
    `${ACTORS}/timers/queue-writes.ts`,
    'from && from !== to ?',
    'from && !to ?',
  ],
  [
    'a new timer goes unnoticed',
    `${ACTORS}/timers/front.ts`,
    'return lower(this.found, this.written);',
    'return this.found;',
  ],
  [
    'a delivery does not move its cursor past the log',
    `${ACTORS}/inbox/cursors.ts`,
    'const next = placeAfter(log);',
    'const next = log;',
  ],
  [
    'a filter that has left the config forgets what it delivered',
    `${ACTORS}/inbox/cursors.ts`,
    '!matching.some(({ next }) => isBefore',
    '!matching.some(({ next, active }) => active && isBefore',
  ],
  [
    'the inbox takes logs that a reorg can undo',
    `${ACTORS}/queries/source-logs.ts`,
    'cross.finalized.number',
    'local.unsafe.number',
  ],
  [
    'the mempool forgets a nonce that has not executed',
    `${ACTORS}/mempool/pool.ts`,
    'checkedAt < (this.knownFrom ?? 0)',
    'false',
  ],
  [
    'the state tree misses what a setup hook wrote',
    `${ACTORS}/state-tree/diffs.ts`,
    '[{ pairs: writesOnOpening(event) }]',
    '[]',
  ],
  [
    'an upload is not read back',
    'packages/journal/src/archive/objects.ts',
    'await this.put(upload, file(), signal);',
    'return this.put(upload, file(), signal);',
  ],
  [
    "the block log does not wait for the last block's root",
    `${ACTORS}/block-log/sign.ts`,
    "reserved === 'last' ? sealedTo - 1 : reserved",
    "reserved === 'last' ? null : reserved",
  ],
])('the checker catches a planted fault: %s', async (_, ...patch) => {
  const faulty = await buildPatched('apps/simulator/src/main.ts', [patch]);
  const { code, stdout } = await runSimulator(faulty, '--seeds 600 --bail');
  expect({ code, stdout }).toEqual({ code: 1, stdout: expect.stringMatching(/^Seed \d+ breaks "/m) });
});
