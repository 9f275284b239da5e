import { chainInfo } from '@pawl/actors';
import { whyNoRules } from '../chain/waits';
import type { ChainAt } from '../reading';

const HOOKS = { timers: 'onTimer', inbox: 'onLog' } as const;

/** What keeps the timers or the inbox from making any system transaction. Null if nothing does. */
export function obstacleTo(at: ChainAt, kind: keyof typeof HOOKS): string | null {
  const { node, chain } = at;
  const elsewhere = whyNoRules(at);
  if (elsewhere) return elsewhere;
  if (node.config.chains[chain]?.retired) return 'The chain is retired.';
  if (chainInfo(node, chain).paused) return 'The chain is paused.';
  const status = node.status();
  // Only its leader knows more.
  if (status.readOnly) return null;
  const actors = status.actors.filter((each) => each.chain === chain);
  if (!actors.some(({ actor }) => actor === kind)) return `The chain's app has no ${HOOKS[kind]}.`;
  const troubled = actors.find(
    ({ actor, error }) => error !== null && [kind, 'block-producer'].includes(actor),
  );
  return troubled ? `The ${troubled.actor} actor has trouble: ${troubled.error}` : null;
}
