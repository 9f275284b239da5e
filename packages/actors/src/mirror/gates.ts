import { blockLogKey, ownSignature, VerificationError, type Verifier } from '@pawl/protocol';
import { LOG_NAMES, type LogName } from '../gatherer/events';
import type { Gate } from '../witness/gate';
import { checkedTo, compareTree } from './forks';
import type { Mirroring } from './mirroring';
import { Misbehaviour } from './misbehaviour';
import type { MirrorHost } from './ports';

/** A log waits ten seconds for its witness, and asks again a second after a refusal. */
const PATIENCE_MS = 2000;

/** A mirror's witness cosigns a checkpoint only once the mirror holds, and has checked, all that it covers. */
export function gatesFor(
  host: MirrorHost,
  mirroring: Mirroring,
  hurry: () => void,
): ReadonlyMap<string, { key: Verifier; gate: Gate }> {
  const { chain, watcher } = host;

  function gateFor(name: LogName, key: Verifier): Gate {
    return {
      async admit({ size, root }, note) {
        const isHeld = (): boolean => checkedTo(host, name) >= size;
        if (!isHeld() && !mirroring.halted) {
          hurry();
          await watcher.until(chain, isHeld, { timeoutMs: PATIENCE_MS });
        }
        if (mirroring.halted) return 'refused';
        if (!isHeld()) {
          mirroring.offered.set(name, size);
          return 'behind';
        }
        const comparing = compareTree(host, name, { size, root, checkpoint: ownSignature(note, key) });
        const isSame = await mirroring.orHalt(comparing).catch((error: unknown) => {
          if (!(error instanceof VerificationError || error instanceof Misbehaviour)) throw error;
        });
        return isSame && !mirroring.halted ? 'checked' : 'refused';
      },
    };
  }

  return new Map(
    LOG_NAMES.map((name) => {
      const key = name === 'txs' ? host.mirror.key : blockLogKey(host.mirror.key);
      return [key.origin, { key, gate: gateFor(name, key) }];
    }),
  );
}
