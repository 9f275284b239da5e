import type { Placement, Refusal } from '@pawl/protocol';
import type { CheckedRequest } from '../mempool/windows';
import type { Proposal, Screened } from '../sequencer/place';
import type { Backlog } from './backlog';
import type { Checker } from './checker';
import { freshPositions, type ScreenedRequest } from './screen';

export interface HandOnPorts {
  readonly checker: Pick<Checker, 'isDue' | 'check'>;
  /** Null without `maxUnexecutedTxs`. */
  readonly backlog: Backlog | null;
  /** Null without a mempool. */
  readonly addToPool: ((request: CheckedRequest) => Promise<Placement>) | null;
  sequence(proposal: Proposal): Promise<readonly Placement[] | 'stale'>;
}

/** Puts requests at the back of ingest's queue. */
type Requeue = (requests: readonly ScreenedRequest[]) => void;

/**
 * Sends each request to the app's check if that is due, and the rest to the sequencer. A checked request comes back
 * through the queue, by way of the mempool if there is one. So a slow check holds up nobody, and a pause that came
 * meanwhile applies to it.
 */
export function handOn(
  requests: readonly ScreenedRequest[],
  closed: Refusal | null,
  ports: HandOnPorts,
  requeue: Requeue,
): void {
  const { checker, addToPool } = ports;
  const ready: ScreenedRequest[] = [];
  const reservations: (() => void)[] = [];
  for (const given of requests) {
    const backlog = closed || given.verdicts ? null : ports.backlog;
    const request = backlog ? { ...given, screened: withinLimit(given.screened, backlog) } : given;
    if (checker.isDue(request) && !(addToPool && closed)) check(request, ports, requeue);
    else {
      ready.push(request);
      if (backlog) reservations.push(backlog.reserve(freshPositions(request.screened).length));
    }
  }
  const [first] = ready;
  if (!first) return;
  const answer = (outcome: readonly Placement[] | 'stale' | Error): void => {
    for (const release of reservations) release();
    if (outcome === 'stale') return requeue(ready);
    ready.forEach(({ reply }, i) => reply(outcome instanceof Error ? outcome : (outcome[i] as Placement)));
  };
  // The first request's look-up began first.
  ports
    .sequence({ requests: ready.map(({ screened }) => screened), lookedUpAt: first.lookedUpAt, closed })
    .then(answer, answer);
}

function check(request: ScreenedRequest, ports: HandOnPorts, requeue: Requeue): void {
  const { checker, addToPool, backlog } = ports;
  const { reply } = request;
  checker.check(request.screened).then((checked) => {
    if (!addToPool) return requeue([{ ...request, screened: checked, checked: true }]);
    // The limit applies to each request here, since the mempool's releases mix those of many callers.
    const limited = backlog ? withinLimit(checked, backlog) : checked;
    addToPool(limited)
      .finally(backlog?.reserve(freshPositions(limited).length))
      .then(reply, reply);
  }, reply);
}

/** The request, with all of its new transactions refused if the backlog has no room for them. */
function withinLimit<Request extends Screened>(request: Request, backlog: Backlog): Request {
  const fresh = freshPositions(request);
  if (fresh.length === 0 || backlog.hasRoomFor(fresh.length)) return request;
  const refusals = new Map(request.refusals);
  const { refusal } = backlog;
  for (const at of fresh) refusals.set(at, refusal);
  return { ...request, refusals };
}
