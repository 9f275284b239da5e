import type { ActorStatus, NodeStatus } from '@pawl/protocol';

type ChainStatus = NodeStatus['chains'][number];

/** From the worst down. A `note` is worth showing, and also occurs on a healthy chain. */
export const SEVERITIES = ['failure', 'trouble', 'note'] as const;

/** More transactions than a block holds by default. */
const NOTABLE_BACKLOG = 10_000;

export interface Finding {
  readonly severity: (typeof SEVERITIES)[number];
  /** A few words. */
  readonly summary: string;
  readonly cause?: string | null;
}

/** All that status knows to be wrong with a chain and its actors, the worst first. */
export function findingsOf(chain: ChainStatus, actors: readonly ActorStatus[]): Finding[] {
  // A halted mirror's own actor only repeats the finding.
  const others = actors.filter(({ actor }) => !(chain.mirror?.halted && actor === 'mirror'));
  const findings = [...ofChain(chain), ...ofMirror(chain), ...others.flatMap(findingsOfActor)];
  return SEVERITIES.flatMap((each) => findings.filter(({ severity }) => severity === each));
}

export function findingsOfActor({ actor, health, lag, error: cause }: ActorStatus): Finding[] {
  if (health === 'failed') return [{ severity: 'failure', summary: `${actor} FAILED`, cause }];
  if (health !== 'running') return [{ severity: 'trouble', summary: `${actor} ${health}`, cause }];
  if (cause === null)
    return actor === 'block-producer' && lag > NOTABLE_BACKLOG
      ? [{ severity: 'note', summary: `${lag} to execute` }]
      : [];
  return [{ severity: 'trouble', summary: actor === 'settler' ? 'settlement held' : actor, cause }];
}

function* ofChain({ paused, aheadOfClockMs, heads, witnessed, size }: ChainStatus): Generator<Finding> {
  if (paused) yield { severity: 'trouble', summary: 'paused' };
  if (aheadOfClockMs)
    yield { severity: 'trouble', summary: `${Math.ceil(aheadOfClockMs / 1000)} s ahead of the clock` };
  if (heads.blocked) {
    const { block, level, reason } = heads.blocked;
    // Every message waits for its source to reach each level.
    const severity = reason.startsWith('waiting') ? 'note' : 'trouble';
    yield { severity, summary: `block ${block} held from cross-${level}`, cause: reason };
  }
  // A busy chain's quorum is always a moment behind, which matters only while a witness fails or none has answered.
  if (witnessed && (witnessed.txs ?? 0) < size) {
    if (witnessed.txs === null) yield { severity: 'trouble', summary: 'no quorum' };
    else if (witnessed.witnesses.some(({ trouble }) => trouble))
      yield { severity: 'trouble', summary: `quorum at index ${witnessed.txs}` };
  }
}

function* ofMirror({ mirror }: ChainStatus): Generator<Finding> {
  if (!mirror) return;
  const { halted, waiting, excused } = mirror;
  if (halted) yield { severity: 'failure', summary: 'mirror HALTED', cause: halted.finding };
  if (waiting) yield { severity: 'trouble', summary: 'mirror waits', cause: waiting };
  const onTrust = excused.timeouts + excused.outOfMemory + excused.accepted;
  if (onTrust > 0) yield { severity: 'note', summary: `results taken on trust: ${onTrust}` };
}
