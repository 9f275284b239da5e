import type { CLUSTER_FAULTS } from './cluster/faults';
import { WRONG_ANSWERS } from './evm/faults';
import type { MIRROR_FAULTS } from './mirrors/faults';

/** Each fault, and its probability at each chance that it gets. A seed turns some off and others up. */
export const FAULTS = {
  // At each step of a write to the disk.
  'power loss in a write': 0.003,
  'kill in a write': 0.001,
  'failed write': 0.001,
  'failed sync': 0.0015,
  'slow write': 0.03,
  // At each read.
  'slow read': 0.03,
  'failed read': 0.004,
  'damaged read': 0.0006,
  // At each I/O of a node that is starting.
  'crash in recovery': 0.01,
  // At each call from an actor to its clock, its signer or its app.
  'actor crash': 0.006,
  // At each message from an app's process.
  'app process killed': 0.01,
  // At each tick of the storm.
  'power loss': 0.01,
  kill: 0.01,
  'clean stop': 0.03,
  reload: 0.04,
  'clock jump forward': 0.02,
  'clock jump back': 0.02,
  'segment moved away': 0.02,
  'segment bit flipped': 0.02,
  'object store down': 0.04,
  'object changed': 0.3,
  // At each request to the object store, and at each step of an upload.
  'slow object store': 0.05,
  'kill in an upload': 0.2,
  'upload garbled': 0.3,
  // At each start but the first.
  'config change': 0.5,
  'wrong key, origin or chains': 0.04,
  // At each answer to a submit.
  'lost reply': 0.08,
  // At each block that an EVM chain mines.
  'followed chain reorg': 0.15,
  'false message': 0.05,
  'settlement reorg': 0.2,
  'settlement fee spike': 0.06,
  'post dropped from the pool': 0.15,
  'contract refuses a post': 0.3,
  // At each call to an EVM node.
  'RPC error': 0.01,
  'slow RPC': 0.02,
  'RPC behind': 0.02,
  'RPC without an answer': 0.02,
  ...WRONG_ANSWERS,
} as const;

export type Fault = keyof typeof FAULTS | keyof typeof CLUSTER_FAULTS | keyof typeof MIRROR_FAULTS;
export type FaultRates = Readonly<Partial<Record<Fault, number>>>;

/** What a fault must be seen as when it comes back as the cause of an error. */
export const INJECTED = 'simulated';

export function injected(what: string): Error {
  return new Error(`${INJECTED} ${what}`);
}
