import type { Placement, Refusal } from '@pawl/protocol';
import type { CheckedRequest } from '../mempool/windows';
import type { Proposal } from '../sequencer/place';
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
  const backlog = closed ? null : ports.backlog;
  const ready: ScreenedRequest[] = [];
  let counted = 0;
  for (const request of requests) {
    const count = backlog && !request.isSystem ? freshPositions(request.screened).length : 0;
    if (count > 0 && backlog?.hasRoomFor(count) === false) ready.push(refusing(request, backlog.refusal));
    else if (checker.isDue(request) && !(addToPool && closed)) check(request, ports, requeue);
    else {
      ready.push(request);
      backlog?.countProposed(count);
      counted += count;
    }
  }
  const [first] = ready;
  if (!first) return;
  const answer = (outcome: readonly Placement[] | 'stale' | Error): void => {
    backlog?.countProposed(-counted);
    if (outcome === 'stale') return requeue(ready);
    ready.forEach(({ reply }, i) => reply(outcome instanceof Error ? outcome : (outcome[i] as Placement)));
  };
  // The first request's look-up began first.
  ports
    .sequence({ requests: ready.map(({ screened }) => screened), lookedUpAt: first.lookedUpAt, closed })
    .then(answer, answer);
}

function check(request: ScreenedRequest, { checker, addToPool }: HandOnPorts, requeue: Requeue): void {
  const { reply } = request;
  checker.check(request.screened).then((screened) => {
    if (addToPool) addToPool(screened).then(reply, reply);
    else requeue([{ ...request, screened, checked: true }]);
  }, reply);
}

function refusing(request: ScreenedRequest, refusal: Refusal): ScreenedRequest {
  const refusals = new Map(request.screened.refusals);
  for (const at of freshPositions(request.screened)) refusals.set(at, refusal);
  return { ...request, screened: { ...request.screened, refusals } };
}
