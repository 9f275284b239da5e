// The simulator's checks of timers, the inbox, the mempool, state roots and uploads are only of use if a fault in those fails a seed.
import { requireCaught, SIMULATOR_TIMEOUT_MS } from '../../../test/support/simulator';

jest.setTimeout(SIMULATOR_TIMEOUT_MS);

const [ACTORS, HOST] = ['packages/actors/src', 'packages/app-host/src'];
const HOOKS = '--having hooks';

// After its patch, a fault may have the seed at which its search starts, and the kind of run in which it can show.
test.each([
  [
    'a timer whose hook throws is not spent',
    `${HOST}/engine/call.ts`,
    'this.savepoint(true);',
    '',
    16,
    HOOKS,
  ],
  [
    'a stale claim fires its timer',
    `${HOST}/system/system-state.ts`,
    'return first === place;',
    'return true;',
    15,
    HOOKS,
  ],
  [
    'a replaced timer keeps its place in the queue',
    `${ACTORS}/timers/queue-writes.ts`,
    'from && from !== to ?',
    'from && !to ?',
    11,
    HOOKS,
  ],
  [
    'a new timer goes unnoticed',
    `${ACTORS}/timers/front.ts`,
    'return lower(this.found, this.written);',
    'return this.found;',
    15,
    HOOKS,
  ],
  [
    'a delivery does not move its cursor past the log',
    `${ACTORS}/inbox/cursors.ts`,
    'const next = placeAfter(log);',
    'const next = log;',
    15,
    HOOKS,
  ],
  [
    'a filter that has left the config forgets what it delivered',
    `${ACTORS}/inbox/cursors.ts`,
    '!matching.some(({ next }) => isBefore',
    '!matching.some(({ next, active }) => active && isBefore',
    298,
    HOOKS,
  ],
  [
    'the inbox takes logs that a reorg can undo',
    `${ACTORS}/queries/source-logs.ts`,
    'cross.finalized.number',
    'local.unsafe.number',
    18,
    `${HOOKS} followed`,
  ],
  [
    'the mempool forgets a nonce that has not executed',
    `${ACTORS}/mempool/pool.ts`,
    'checkedAt < (this.knownFrom ?? 0)',
    'false',
    67,
    '--having mempool',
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
    'await this.put(upload, await file(), signal);',
    'return this.put(upload, await file(), signal);',
    15,
  ],
  [
    "the block log does not wait for the last block's root",
    `${ACTORS}/block-log/sign.ts`,
    "reserved === 'last' ? sealedTo - 1 : reserved",
    "reserved === 'last' ? null : reserved",
  ],
])('the checker catches a planted fault: %s', (_, file, from, to, seed = 1, flags = '') =>
  requireCaught([file, from, to], seed, flags),
);
