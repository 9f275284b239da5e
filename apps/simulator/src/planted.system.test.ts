// The simulator's checks of timers, the inbox, the mempool and state roots are only of use if a fault in those fails a seed.
import { requireCaught, SIMULATOR_TIMEOUT_MS } from '../../../test/support/simulator';

jest.setTimeout(SIMULATOR_TIMEOUT_MS);

const [ACTORS, HOST] = ['packages/actors/src', 'packages/app-host/src'];
const HOOKS = '--having hooks';

// Each has the seed at which its search starts, and the kind of run in which it can show.
test.each([
  ['a timer whose hook throws is not spent', 1, HOOKS, `${HOST}/engine/call.ts`, 'this.savepoint(true);', ''],
  [
    'a stale claim fires its timer',
    1,
    HOOKS,
    `${HOST}/system/system-state.ts`,
    'return first === place;',
    'return true;',
  ],
  [
    'a replaced timer keeps its place in the queue',
    1,
    HOOKS,
    `${ACTORS}/timers/queue-writes.ts`,
    'from && from !== to ?',
    'from && !to ?',
  ],
  [
    'a new timer goes unnoticed',
    1,
    HOOKS,
    `${ACTORS}/timers/front.ts`,
    'return lower(this.found, this.written);',
    'return this.found;',
  ],
  [
    'a delivery does not move its cursor past the log',
    1,
    HOOKS,
    `${ACTORS}/inbox/cursors.ts`,
    'const next = placeAfter(log);',
    'const next = log;',
  ],
  [
    'a filter that has left the config forgets what it delivered',
    1,
    HOOKS,
    `${ACTORS}/inbox/cursors.ts`,
    '!matching.some(({ next }) => isBefore',
    '!matching.some(({ next, active }) => active && isBefore',
  ],
  [
    'the inbox takes logs that a reorg can undo',
    1,
    `${HOOKS} followed`,
    `${ACTORS}/queries/source-logs.ts`,
    'cross.finalized.number',
    'local.unsafe.number',
  ],
  [
    'the mempool forgets a nonce that has not executed',
    1,
    '--having mempool',
    `${ACTORS}/mempool/pool.ts`,
    'checkedAt < (this.knownFrom ?? 0)',
    'false',
  ],
  [
    'the state tree misses what a setup hook wrote',
    1,
    '',
    `${ACTORS}/state-tree/diffs.ts`,
    '[{ pairs: writesOnOpening(event) }]',
    '[]',
  ],
  [
    "the block log does not wait for the last block's root",
    1,
    '',
    `${ACTORS}/block-log/sign.ts`,
    "reserved === 'last' ? sealedTo - 1 : reserved",
    "reserved === 'last' ? null : reserved",
  ],
])('the checker catches a planted fault: %s', (_, from, flags, ...patch) =>
  requireCaught(patch, from, flags),
);
