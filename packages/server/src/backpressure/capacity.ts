import type { Config } from '@pawl/node';
import { Budget } from './budget';
import { MAX_COMMAND_BYTES, MAX_PIPES, MAX_QUEUED_READS, MAX_QUEUED_SUBMITS } from './limits';
import { MAX_FORWARDED_WRITES, MAX_HELD_REQUESTS, MAX_UNSENT_BYTES, MAX_WAITING_TXS } from './limits';

/** Everything that a request can make the server hold. */
export type Capacity = Readonly<
  Record<
    | 'admittedBytes'
    | 'commandBytes'
    | 'unsentBytes'
    | 'forwardedWrites'
    | 'heldRequests'
    | 'pipes'
    | 'queuedReads'
    | 'queuedSubmits'
    | 'streams'
    | 'waitingRequests'
    | 'waitingTxs',
    Budget
  >
>;

export function createCapacity({ limits, chains, follow }: Config): Capacity {
  const severalWritten = Object.values(chains).filter((chain) => !chain.retired).length > 1;
  const severalRead = Object.keys({ ...chains, ...follow }).length > 1;
  return {
    admittedBytes: new Budget(limits.admittedBytes, 'bytes admitted and not yet durable', severalWritten),
    commandBytes: new Budget(16 * MAX_COMMAND_BYTES, 'bytes of JSON being uploaded', true),
    unsentBytes: new Budget(MAX_UNSENT_BYTES, 'bytes of answers that clients have yet to read', severalRead),
    forwardedWrites: new Budget(MAX_FORWARDED_WRITES, 'writes on their way to the leader', severalWritten),
    heldRequests: new Budget(MAX_HELD_REQUESTS, 'requests that wait for a lower nonce', severalWritten),
    pipes: new Budget(MAX_PIPES, 'open pipes', severalWritten),
    queuedReads: new Budget(MAX_QUEUED_READS, 'queued reads', severalRead),
    queuedSubmits: new Budget(MAX_QUEUED_SUBMITS, 'queued submits', severalWritten),
    streams: new Budget(limits.streams, 'open streams', severalRead),
    waitingRequests: new Budget(limits.waitingRequests, 'waiting requests', severalWritten),
    waitingTxs: new Budget(MAX_WAITING_TXS, 'transactions in waiting requests', severalWritten),
  };
}

export function resizeCapacity(capacity: Capacity, config: Config): void {
  for (const [resource, budget] of Object.entries(createCapacity(config)))
    capacity[resource as keyof Capacity].limitAs(budget);
}
