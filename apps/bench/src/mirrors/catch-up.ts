// Writes a chain with no mirror running, and then times a new mirror of it.
import { setTimeout as sleep } from 'node:timers/promises';
import type { ConfigInput } from '@pawl/node';
import { BULK, drive, using } from '../load';
import { startPawl, type Pawl } from '../pawl';
import { depositFor, exchangeConfig, newTraders, perCaller, sendAll } from '../traders';

const TRADERS = 200;
const POLL_MS = 25;

export interface CatchUp {
  /** Both are transactions a second, up to the moment when the block log has the last block. */
  readonly written: number;
  readonly copied: number;
  /** Until the mirror listens. Neither rate includes its node's start. */
  readonly startMs: number;
}

export function catchUpOnBulk(txs: number): Promise<CatchUp> {
  const config = { chains: { main: {} } };
  return using(startPawl({ config }), (operator) =>
    compare(operator, config, () => drive(operator, BULK, { txs })),
  );
}

/** The first quarter of the requests fills the book. */
export function catchUpOnExchange(count: number): Promise<CatchUp> {
  const traders = newTraders(TRADERS);
  const resting = perCaller(traders, count / 4, (trader) => trader.rest());
  const mixed = perCaller(traders, (3 * count) / 4, (trader) => trader.next());
  const lists = resting.map((list, caller) => list.concat(mixed[caller] ?? []));
  const config = exchangeConfig();
  return using(startPawl({ config }), (operator) =>
    compare(operator, config, async () => {
      await depositFor(operator, traders);
      await sendAll(operator, lists);
    }),
  );
}

async function compare(operator: Pawl, config: ConfigInput, write: () => Promise<unknown>): Promise<CatchUp> {
  const chain = operator.client();
  const began = performance.now();
  await write();
  await chain.admin.flush();
  const last = await chain.block('latest');
  await untilLogged(operator, last.number);
  const writtenAt = performance.now();

  return using(startPawl({ config: await mirrorConfig(operator, config) }), async (mirror) => {
    const listeningAt = performance.now();
    await untilLogged(mirror, last.number);
    const copiedAt = performance.now();
    if ((await mirror.client().block(last.number)).hash !== last.hash)
      throw new Error(`The mirror has another block ${last.number}`);
    return {
      written: (1000 * last.end) / (writtenAt - began),
      copied: (1000 * last.end) / (copiedAt - listeningAt),
      startMs: listeningAt - writtenAt,
    };
  });
}

async function mirrorConfig(operator: Pawl, { chains = {} }: ConfigInput): Promise<ConfigInput> {
  const mirrored = (await operator.client().node.chains()).map(
    ({ name, verifierKey }) =>
      [name, { ...chains[name], mirror: { url: operator.url, verifierKey: verifierKey ?? '' } }] as const,
  );
  return { chains: Object.fromEntries(mirrored) };
}

/** A block enters the block log last, after its state root has been computed or checked. */
async function untilLogged(pawl: Pawl, number: number): Promise<void> {
  const chain = pawl.client();
  for (; ; await sleep(POLL_MS)) {
    const main = (await chain.node.status()).chains.find(({ name }) => name === 'main');
    if (main?.mirror?.halted) throw new Error(`The mirror has halted: ${main.mirror.halted.finding}`);
    const isSealed = (main?.heads.localUnsafe?.number ?? -1) >= number;
    if (isSealed && (await chain.blockLog.checkpoint().catch(() => ({ size: 0 }))).size > number) return;
  }
}
