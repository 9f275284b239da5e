import type { Node } from '@pawl/node';
import { PawlError } from '@pawl/protocol';
import { INJECTED, injected } from '../faults';
import type { Life } from '../life';
import { describe } from '../world';
import type { NodeHost } from './host';

const LATENCY_MS = 6;
const LATE_MS = 600;
/** Most connections that lose a packet are reset soon. A few stay silent beyond the shortest time limit. */
const SILENCES_MS = [30, 30, 30, 300, 300, 1200, 6000];

export interface Request<T> {
  readonly from: { readonly life: Life; isCutOff(): boolean };
  readonly to: NodeHost;
  readonly what: string;
  readonly timeoutMs: number;
  readonly signal?: AbortSignal;
  serve(node: Node): Promise<T>;
}

/** One HTTP request. It never settles if its sender dies, and a server goes on with a request that was given up. */
export function request<T>(sent: Request<T>): Promise<T> {
  const { from, timeoutMs, signal } = sent;
  return new Promise<T>((resolve, reject) => {
    const giveUp = (): void => reject(new Error('the request was given up'));
    if (signal?.aborted) return giveUp();
    const timer = from.life.after(timeoutMs, giveUp);
    signal?.addEventListener('abort', giveUp);
    const deliver = (settle: () => void): unknown =>
      from.life.after(from.life.world.random.fraction() * LATENCY_MS, () => {
        timer.run = null;
        signal?.removeEventListener('abort', giveUp);
        settle();
      });
    exchange(sent).then(
      (answer) => deliver(() => resolve(answer)),
      (error: unknown) => deliver(() => reject(error)),
    );
  });
}

async function exchange<T>({ from, to, what, serve }: Request<T>): Promise<T> {
  const { world } = from.life;
  const { random, scheduler } = world;
  const where = `${what} to ${to.name}`;
  async function mayLose(fault: 'request lost' | 'answer lost'): Promise<void> {
    if (!from.isCutOff() && !to.isCutOff() && !world.strikes(fault, where)) return;
    await scheduler.sleep(random.pick(SILENCES_MS));
    throw injected('reset of the connection');
  }

  if (world.strikes('request late', where)) await scheduler.sleep(random.fraction() * LATE_MS);
  await mayLose('request lost');
  const { serving } = to;
  if (!serving) throw injected('refusal of the connection');
  const { node, life, connections } = serving;
  const answer = await new Promise<T>((resolve, reject) => {
    connections.add(reject);
    life.after(random.fraction() * LATENCY_MS, () => {
      serve(node)
        .then(resolve, (error: unknown) => {
          if (!(error instanceof PawlError) && !node.stopping && !describe(error).includes(INJECTED))
            world.fail('Nothing throws', `${where} fails with ${describe(error)}`);
          reject(error);
        })
        .finally(() => connections.delete(reject));
    });
  });
  await mayLose('answer lost');
  return answer;
}
