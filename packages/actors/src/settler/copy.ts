// A mirror settles nothing. Its safe and finalized heads say what it holds and has checked.
import { enteredTo } from '../block-log/model';
import type { Copier } from '../mirror/copying-machine';
import type { MirrorHost } from '../mirror/ports';
import { BlocksSettled, type SettlerEvent } from './events';
import type { SettlerState } from './model';
import { readSettledBlock } from './sealed-blocks';

/** A block's entry is the last of it to be checked. */
export function settleChecked({ chain, log }: MirrorHost): Copier<SettlerState, SettlerEvent> {
  const lastChecked = (): number => enteredTo(log.durable, chain) - 1;
  return {
    readiness: ({ finalized }) => (lastChecked() > (finalized?.number ?? -1) ? 'ready' : 'idle'),
    async step() {
      const block = await readSettledBlock(log, chain, lastChecked());
      return { events: [BlocksSettled.make({ safe: block, finalized: block })] };
    },
  };
}
