import type { Placement, Refusal } from '@pawl/protocol';
import type { Proposal } from '../sequencer/place';
import type { Checker } from './checker';
import type { ScreenedRequest } from './screen';

export interface HandOnPorts {
  readonly checker: Pick<Checker, 'isDue' | 'check'>;
  sequence(proposal: Proposal): Promise<readonly Placement[] | 'stale'>;
}

/** Puts requests at the back of ingest's queue. */
type Requeue = (requests: readonly ScreenedRequest[]) => void;

/**
 * Sends each request to the app's check if that is due, and the rest to the sequencer. A checked request comes back
 * through the queue, so a slow check holds up nobody, and a pause that came meanwhile applies to it.
 */
export function handOn(
  requests: readonly ScreenedRequest[],
  closed: Refusal | null,
  ports: HandOnPorts,
  requeue: Requeue,
): void {
  const ready: ScreenedRequest[] = [];
  for (const request of requests) {
    if (!ports.checker.isDue(request)) ready.push(request);
    else ports.checker.check(request).then((checked) => requeue([checked]), request.reply);
  }
  const [first] = ready;
  if (!first) return;
  // The first request's look-up began first.
  ports
    .sequence({ requests: ready.map(({ screened }) => screened), lookedUpAt: first.lookedUpAt, closed })
    .then(
      (outcome) => {
        if (outcome === 'stale') requeue(ready);
        else ready.forEach(({ reply }, i) => reply(outcome[i] as Placement));
      },
      (error: Error) => ready.forEach(({ reply }) => reply(error)),
    );
}
