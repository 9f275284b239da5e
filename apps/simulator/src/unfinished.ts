import type { NodeStatus } from '@pawl/protocol';
import { unfinishedUploads } from './bucket';
import type { Serving } from './host';
import type { Stage } from './stage';

/** About as many of a pruner's own events as make up the smallest segment. */
const OWN_EVENTS_PER_SEGMENT = 8;

/** Then the cross heads must be exactly the oracle's. */
export function headsAreAtRest({ watermarks, actors }: NodeStatus): boolean {
  return (
    watermarks.high === watermarks.low &&
    actors.some(({ actor, state }) => actor === 'head-tracker' && state === 'idle')
  );
}

/** A state tree has two parts, and both must have come to rest. */
export const isAtRest = (state: string): boolean =>
  state === 'idle' || state === 'keeping.roots.idle, rows.saved';

/** What a node has yet to do, once faults and new work have stopped. */
export function unfinished(
  { followed, disk, bucket, settlements }: Stage,
  serving: Serving | null,
): string[] {
  if (!serving || serving.node.stopping) return ['no node is serving'];
  const { node, requests } = serving;
  const { chains, follow } = node.config;
  const left = [...requests].map(({ what }) => `no answer to: ${what}`);
  for (const [name, { settlement }] of Object.entries(chains)) {
    const progress = node.chain(name).progress();
    if (Object.values(progress).some((end) => end < progress.sequenced))
      left.push(`"${name}" is at ${JSON.stringify(progress)}`);
    const contract = settlement.kind === 'evm' && settlement.contract;
    if (contract && settlements.get(name)?.heldBy(contract).size !== node.chain(name).lastSealed() + 1)
      left.push(`the contract of "${name}" lacks its last block`);
  }
  for (const name of Object.keys(follow)) {
    if (node.chain(name).headsNow().localFinalized?.hash !== followed.named(name)?.tip.hash)
      left.push(`"${name}" is not followed to its tip`);
  }
  left.push(...unfinishedUploads(node, disk.files.hasTampered || bucket.hasChanges));
  const status = node.status();
  if (!headsAreAtRest(status)) left.push('the heads are still moving');
  for (const { chain, actor, state, health, mailbox, lag, error } of status.actors) {
    // Its own events count toward a pruner's lag, and fill no segment.
    const isOwn = (name: string): boolean => name.startsWith(`${chain}.`);
    const ownEvents = [...disk.segments, ...disk.uploads].filter(isOwn).length;
    const busy =
      actor === 'pruner' &&
      state !== 'short' &&
      (state !== 'idle' || lag > 3 + ownEvents / OWN_EVENTS_PER_SEGMENT);
    const hasWork =
      ['timers', 'inbox', 'mempool', 'state-tree', 'block-log'].includes(actor) &&
      (!isAtRest(state) || lag > 0);
    if (busy || hasWork || health !== 'running' || mailbox.messages > 0)
      left.push(
        `${chain ?? 'the'} ${actor} is ${state}, with ${mailbox.messages} messages, lag ${lag} and error ${error}`,
      );
  }
  return left;
}
