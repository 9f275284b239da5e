// An operator and three executing mirrors of the exchange, of which two make a block final.
import { setTimeout as sleep } from 'node:timers/promises';
import type { Chain } from '@pawl/client';
import { layOutNetwork } from '@pawl/exchange';
import { ROOT, startPawl, type Pawl } from '../pawl';
import { freePort, makeDirectory, removeDirectory } from '../processes';
import { depositFor, newTraders, type Trader } from '../traders';

const TRADERS = 10;
/** At a light load, code takes longer to be compiled than in the other scenarios. */
const WARM_UP_SECONDS = 10;

/** For each block that was sealed in these seconds, the milliseconds until it was final. */
export async function timeFinality(perSecond: number, seconds: number): Promise<number[]> {
  const directory = makeDirectory();
  const { operator, mirrors } = await layOutNetwork({ root: ROOT, directory, freePort });
  const nodes = await Promise.all(
    [operator, ...mirrors].map(({ config, directory, port }) =>
      startPawl({ config, directory, args: ['--port', String(port)] }),
    ),
  );
  const done = new AbortController();
  try {
    const [sequencer, traders] = [nodes[0] as Pawl, newTraders(TRADERS)];
    const chain = sequencer.client();
    await depositFor(sequencer, traders);
    // This waits until the mirrors have started their apps.
    await chain.submit((traders[0] as Trader).rest(), { wait: 'finalized' });
    const timing = sleep(1000 * WARM_UP_SECONDS)
      .then(() => timeBlocks(chain, seconds))
      .finally(() => done.abort());
    const [delays] = await Promise.all([timing, trade(chain, traders, 1000 / perSecond, done.signal)]);
    return delays;
  } finally {
    await Promise.all(nodes.map((node) => node.stop()));
    removeDirectory(directory);
  }
}

async function trade(
  chain: Chain,
  traders: readonly Trader[],
  pauseMs: number,
  signal: AbortSignal,
): Promise<void> {
  for (let i = 0; !signal.aborted; i++)
    await Promise.all([chain.submit((traders[i % traders.length] as Trader).next()), sleep(pauseMs)]);
}

/** Both moments are taken from the operator's stream of heads, so the stream's own delay cancels out. */
async function timeBlocks(chain: Chain, seconds: number): Promise<number[]> {
  const until = performance.now() + 1000 * seconds;
  const sealedAt = new Map<number, number>();
  const delays: number[] = [];
  let newest: number | undefined;
  for await (const { localUnsafe, crossFinalized } of chain.followHeads()) {
    const [now, sealed] = [performance.now(), localUnsafe?.number ?? 0];
    newest ??= sealed;
    const isTimed = now < until || sealedAt.size + delays.length === 0;
    while (isTimed && newest < sealed) sealedAt.set(++newest, now);
    for (const [number, at] of sealedAt) {
      if (number > (crossFinalized?.number ?? -1)) break;
      delays.push(now - at);
      sealedAt.delete(number);
    }
    if (!isTimed && sealedAt.size === 0) break;
  }
  return delays;
}
