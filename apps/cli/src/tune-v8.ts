import { setFlagsFromString } from 'node:v8';

/** These hold for the whole process, so only `pawl serve` sets them, and `startNode` leaves them to its host. */
export function tuneV8(): void {
  // A node's heap is small and steady, so V8 would collect all of it after every 10 MB of request buffers.
  setUnlessGiven('--heap-growing-percent', 400);
  // Code that runs once a request stays unoptimized for thousands of them. Later versions have a middle tier.
  if (process.versions.node.startsWith('20.')) setUnlessGiven('--interrupt-budget', 20_000);
}

function setUnlessGiven(flag: string, value: number): void {
  if (!process.execArgv.some((given) => given.startsWith(`${flag}=`))) setFlagsFromString(`${flag}=${value}`);
}
