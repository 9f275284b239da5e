import { sha256 } from '@pawl/protocol';
import { readStateValue } from '../block-producer/app-state';
import { readOwnWrites } from '../block-producer/app-storage';
import { DELETED } from '../block-producer/results';
import type { ChainHost } from '../definition';
import type { Identity } from '../sequencer/identity';
import { ACTIVATION_KEY, saltFor, type Activation } from './activation';
import { systemBody } from './claims';

/** For the block that starts at this index: the activation that it must write, or null if an earlier block has. */
export type Activating = (start: number) => Promise<Activation | null>;

export function activating(host: ChainHost & { readonly identity: Identity }): Activating {
  const { chain, identity, signer, runs, ids } = host;
  let isDone = false;
  return async (start) => {
    isDone ||=
      (await readOwnWrites(host, chain, (view) => readStateValue(view, chain, ACTIVATION_KEY))) !== DELETED;
    if (isDone) return null;
    // Ingest has refused look-alikes since this node started, so all that is sequenced by now is ordinary.
    // The one exception is the transaction that was sent to open this very block.
    const size = runs.of(chain).size();
    const salted = saltFor(identity.origin, start, signer);
    const [opener] = await ids.of(chain).find(sha256(systemBody({ kind: 'open' }, salted)));
    return { ...salted, index: Math.min(size, opener ?? size) };
  };
}
