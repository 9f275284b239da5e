import { setFlagsFromString } from 'node:v8';
import type { NodeStatus } from '@pawl/protocol';

/** These hold for the whole process, so only `pawl serve` sets them, and `startNode` leaves them to its host. */
export function tuneV8({ cluster, chains }: NodeStatus): void {
  // A node's heap is small and steady, so V8 would collect all of it after every 10 MB of request buffers.
  // A member of a cluster copies each commit on its way through etcd, and an app's results stay until their block is
  // sealed. Both make more of such garbage.
  setUnlessGiven('--heap-growing-percent', cluster || chains.some(({ app }) => app) ? 400 : 100);
  // Code that runs once a request stays unoptimized for thousands of them. Later versions have a middle tier.
  if (process.versions.node.startsWith('20.')) setUnlessGiven('--interrupt-budget', 20_000);
}

function setUnlessGiven(flag: string, value: number): void {
  if (!process.execArgv.some((given) => given.startsWith(`${flag}=`))) setFlagsFromString(`${flag}=${value}`);
}
