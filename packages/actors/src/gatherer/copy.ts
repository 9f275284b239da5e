// A mirror asks no witness. It takes the cosigned checkpoints from its sources, and holds them against its own policy.
import type { Copier } from '../mirror/copying-machine';
import { compareTree } from '../mirror/forks';
import type { Mirroring } from '../mirror/mirroring';
import { Misbehaviour } from '../mirror/misbehaviour';
import type { MirrorHost } from '../mirror/ports';
import type { SignedTree } from '../mirror/source';
import { LOG_NAMES, witnessedEvent, type CheckpointWitnessed, type LogName } from './events';
import { signedHead } from './logs';
import { gatherer, type GathererState } from './model';
import { witnessedHead } from './witnessed';

export function copyWitnessed(
  host: MirrorHost,
  mirroring: Mirroring,
): Copier<GathererState, CheckpointWitnessed> | null {
  const { chain, config, log } = host;
  if (!config.chains[chain]?.witnesses) return null;

  function next(state: GathererState): { name: LogName; tree: SignedTree } | undefined {
    return LOG_NAMES.flatMap((name) => {
      const [stored, held] = [state[name], signedHead(log.durable, chain, name)?.size ?? -1];
      // The same size is taken again if today's policy needs other cosignatures.
      const isStale =
        stored !== null &&
        log.durable.of(gatherer, chain)[name]?.checkpoint === stored.checkpoint &&
        !witnessedHead(host, chain, name);
      const least = stored === null ? 0 : stored.size + (isStale ? 0 : 1);
      return mirroring.sources.all
        .flatMap((source) => (name === 'txs' ? source.witnessedTxs : source.witnessedBlocks) ?? [])
        .filter(({ size }) => least <= size && size <= held)
        .map((tree) => ({ name, tree }));
    }).sort((a, b) => b.tree.size - a.tree.size)[0];
  }

  return {
    readiness: (state) => (next(state) ? 'ready' : 'idle'),
    async step(state) {
      const found = next(state);
      if (!found) return {};
      await compareTree(host, found.name, found.tree).catch((error: unknown) => {
        // What has a quorum was not lost with an operator, so `lostUpTo` does not excuse it.
        throw error instanceof Misbehaviour ? new Misbehaviour(error.message, error.exhibit) : error;
      });
      return { events: [witnessedEvent(found.name, found.tree.checkpoint)] };
    },
  };
}
