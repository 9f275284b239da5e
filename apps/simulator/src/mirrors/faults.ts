/** Each fault of a run with mirrors, and its probability at each chance that it gets. */
export const MIRROR_FAULTS = {
  // At each step of a write to a node's disk, and at each read.
  'power loss in a write': 0.001,
  'kill in a write': 0.0005,
  'failed write': 0.0005,
  'failed sync': 0.0003,
  'slow write': 0.02,
  'slow read': 0.005,
  'failed read': 0.001,
  // At each call from an actor to its clock or its app, and at each message from an app's process.
  'actor crash': 0.004,
  'app process killed': 0.01,
  // At each tick of the storm.
  'power loss': 0.04,
  kill: 0.04,
  'clean stop': 0.04,
  pause: 0.04,
  partition: 0.06,
  // At each request to a source or a witness.
  'request lost': 0.005,
  'request late': 0.015,
  'answer lost': 0.005,
  // At each answer of a source.
  'source changes an answer': 0.015,
  'source cuts an answer': 0.008,
  'source gives nothing': 0.008,
  'source repeats an old answer': 0.015,
  // At each answer of a witness.
  'witness lies': 0.05,
} as const;

export const CHEATS = ['fork', 'receipt', 'diff', 'state root', 'timeout', 'withheld data'] as const;

export const MIRROR_PATHS = [
  'finalized by two mirrors alone',
  'witness signs blindly',
  'witness is behind',
  'copied from a mirror',
  'copied without the app',
  'mirror waits for a version',
  'mirror pruned',
  'run on trial',
  'revert excused: timeout',
  'revert excused: limit',
  'receipt: app',
  'receipt: gas',
  'receipt: not_yet',
  'receipt: no_such_log',
  'caught: not_yet',
  'caught: no_such_log',
  'sequenced log consumed',
  'sequenced log delivered',
  'timer fired',
  'app migrated',
  'state root signed',
  'taken over',
  'taken over without the app',
  ...CHEATS.map((cheat) => `cheat stopped: ${cheat}` as const),
] as const;
