// On a mirror, the block-producer takes the operator's blocks. With an app it first runs each again, and compares.
import { DamageError, rootMessage } from '@pawl/runtime';
import type { Copier, Step } from '../../mirror/copying-machine';
import type { Mirroring } from '../../mirror/mirroring';
import { Misbehaviour } from '../../mirror/misbehaviour';
import type { MirrorHost } from '../../mirror/ports';
import { isActivated } from '../../system/activation';
import { readOwnWrites } from '../app-storage';
import type { BlockProducerEvent } from '../events';
import type { BlockProducerState } from '../model';
import { lastSealed } from '../queries';
import { readingAhead } from '../read-ahead';
import { BlockCheck } from './block-check';
import { Configs } from './configs';
import { BlockFeed } from './feed';
import { OwnApp } from './own-app';
import type { SignedContents } from './signed-contents';
import { asCopied } from './unchecked';

/** So that a slow disk holds up copying, and blocks do not pile up in memory. Small ones may share a commit. */
const UNSYNCED = { blocks: 256, length: 1024 * 1024 };

export function copyBlocks(
  host: MirrorHost,
  mirroring: Mirroring,
): Copier<BlockProducerState, BlockProducerEvent> {
  const { chain, log, watcher, runs, mirror } = host;
  const feed = new BlockFeed(host, mirroring);
  const configs = new Configs(host, mirroring);
  const check = mirror.versions.length > 0 ? checking(host, mirroring, configs) : null;
  let unsyncedLength = 0;

  async function copy(contents: SignedContents): Promise<Step<BlockProducerEvent>> {
    const config = await configs.told(contents);
    return typeof config === 'string'
      ? { waitsFor: config }
      : { events: await asCopied(contents, config, runs.of(chain)) };
  }

  return {
    readiness: ({ latest }) => feed.readiness(latest),
    async step(state) {
      const contents = await feed.next(state.latest);
      if (!contents) return {};
      const step = await (check ? check(state, contents) : copy(contents));
      if (step.waitsFor !== undefined) feed.holdUp(contents);
      const { number } = contents.block;
      const ahead = (unsyncedLength += contents.length) < UNSYNCED.length ? UNSYNCED.blocks : 0;
      await watcher.until(chain, (states) => lastSealed(states, chain) >= number - 1 - ahead);
      if (lastSealed(log.durable, chain) >= number - 1) unsyncedLength = contents.length;
      return step;
    },
  };
}

function checking(
  host: MirrorHost,
  mirroring: Mirroring,
  configs: Configs,
): (state: BlockProducerState, contents: SignedContents) => Promise<Step<BlockProducerEvent>> {
  const { chain, logger, mirror } = host;
  const identity = { origin: mirror.key.origin, verifierKey: mirror.verifierKey };
  const own = new OwnApp(host);
  const txs = readingAhead(host.runs.of(chain));
  let unfinished: BlockCheck | null = null;
  let lastBegun = -1;
  let wasActivated = false;

  return async (state, contents) => {
    const { number } = contents.block;
    if (unfinished?.terms.contents !== contents) {
      const match = await configs.match(contents);
      if (typeof match === 'string') return { waitsFor: match };
      const isAgain = number <= lastBegun;
      if (isAgain || !match.version.app) own.unload();
      // Every block that is run here leaves the answer behind, so the state is asked only after a start or a crash.
      if (isAgain || lastBegun < 0)
        wasActivated = await readOwnWrites(host, chain, () => isActivated(host, chain, identity));
      const doubt = await configs.doubtAboutSetup(contents);
      lastBegun = number;
      unfinished = new BlockCheck(host, own, { ...match, contents, state, wasActivated, txs, doubt });
    }
    const check = unfinished;
    try {
      const step = await check.proceed();
      if (!step.events) return step;
      unfinished = null;
      wasActivated = check.hasSystemTxs;
      for (const { index, excuse } of check.excused) {
        mirroring.excused[excuse]++;
        logger.warn('A result stands that the app did not give here', { chain, index, excuse });
      }
      return step;
    } catch (error) {
      unfinished = null;
      if (error instanceof Misbehaviour || error instanceof DamageError) throw error;
      // The app may not load, or its `migrate` may fail. Neither says anything about the operator.
      return { waitsFor: `block ${number} cannot be checked: ${rootMessage(error)}` };
    }
  };
}
