import type { ChainInfo } from '@pawl/protocol';
import type { Core } from '../core';
import { ingest } from '../ingest/model';
import { pruner } from '../pruner/model';
import { sequencer } from '../sequencer/model';

export function chainInfo({ log, config }: Pick<Core, 'log' | 'config'>, name: string): ChainInfo {
  const states = log.durable;
  const { identity, size, chainHash } = states.of(sequencer, name);
  return {
    name,
    kind: Object.hasOwn(config.follow, name) ? 'followed' : 'sequenced',
    origin: identity?.origin ?? null,
    verifierKey: identity?.verifierKey ?? null,
    size,
    chainHash: identity && chainHash,
    archivedTo: states.of(pruner, name).archivedTo,
    paused: states.of(ingest, name).paused,
    // A mirror takes no bodies, and cannot know what its operator takes.
    ...(config.chains[name]?.mirror ? { mirrored: true } : { maxTxBytes: config.chains[name]?.maxTxBytes }),
  };
}
