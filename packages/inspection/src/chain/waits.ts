// Why a chain's transactions have not reached the next level.
import { blockProducer, mirror, progressOf, trackedIn } from '@pawl/actors';
import type { ChainConfig } from '@pawl/node';
import type { Wait } from '@pawl/protocol';
import type { ChainAt } from '../reading';

const UNITS = Object.entries({ days: 86_400_000, h: 3_600_000, min: 60_000, s: 1000 });

/** A setting's milliseconds in the largest unit that keeps them whole. */
function inUnits(ms: number): string {
  const [unit, size] = UNITS.find(([, size]) => ms > size && ms % size === 0) ?? ['ms', 1];
  return `${ms / size} ${unit}`;
}

type Settled = 'safe' | 'finalized';

/** Why the chain's own rules do not decide on this node. A standby has its leader's config, so there they do. */
export function whyNoRules({ node, states, chain, isStopped }: ChainAt): string | null {
  if (isStopped) return 'The node is not running.';
  const { readOnly, chains } = node.status();
  if (states.of(mirror, chain).isCopy)
    return chains.find(({ name }) => name === chain)?.mirror?.halted
      ? 'The mirror has halted.'
      : 'This node is a mirror, and has yet to copy and check more from its source.';
  return readOnly && !node.cluster ? 'This node only serves reads.' : null;
}

export function waitsOf(at: ChainAt): Wait[] {
  const { node, states, chain } = at;
  const settings = node.config.chains[chain];
  if (!settings) return [];
  const { batch, block } = settings;
  const { sequenced, batched, executed, sealed, safe, finalized } = progressOf(states, chain);
  const open = states.of(blockProducer, chain).pending?.number;
  const waits: Wait[] = [
    {
      level: 'batched',
      start: batched,
      end: sequenced,
      reason: `The batch is signed once it has ${batch.maxTxs.toLocaleString('en-US')} transactions, or is ${inUnits(batch.maxDelayMs)} old.`,
      actor: `${chain}/batch-maker`,
    },
    {
      level: 'executed',
      start: executed,
      end: sequenced,
      reason: `The next to execute is transaction ${executed}.`,
      actor: `${chain}/block-producer`,
    },
    {
      level: 'sealed',
      start: sealed,
      end: executed,
      reason: `Block ${open} is sealed once it is full, or is ${inUnits(block.timeMs)} old.`,
      actor: `${chain}/block-producer`,
    },
    ...settling(at, settings, 'safe', safe, Math.min(sealed, batched)),
    ...settling(at, settings, 'finalized', finalized, safe),
  ].filter(({ start, end }) => start < end) as Wait[];
  const reason = waits.length > 0 && whyNoRules(at);
  return reason ? waits.map((wait) => ({ ...wait, reason, actor: `${chain}/mirror` })) : waits;
}

/** What is settled on its own chain may still wait for the chains whose messages it consumed. */
function settling(
  { states, chain }: ChainAt,
  settings: ChainConfig,
  level: Settled,
  start: number,
  end: number,
): Wait[] {
  const { local, blocked } = trackedIn(states, chain) ?? {};
  const settled = blocked ? Math.min(end, Math.max(start, local?.[level].end ?? 0)) : start;
  // The heads name only the message that holds the weakest level.
  const held =
    blocked?.level === level && blocked.source
      ? `Block ${blocked.block} has consumed a message from block ${blocked.source.block} of ${blocked.source.chain}, which is not ${level} yet.`
      : `A block has consumed a message from another chain, which is not ${level} yet.`;
  return [
    { level, start, end: settled, reason: held, actor: 'head-tracker' },
    { level, start: settled, end, reason: ruleOf(settings, level), actor: `${chain}/settler` },
  ];
}

function ruleOf({ settlement }: ChainConfig, level: Settled): string {
  switch (settlement.kind) {
    case 'local':
      return level === 'safe'
        ? 'A block is safe once it is sealed, and all of it is batched.'
        : `A block is finalized ${inUnits(settlement.finalizeAfterMs)} after it is safe.`;
    case 'manual':
      return `Settlement is manual, so the operator must report the block as ${level}.`;
    case 'quorum':
      return "A quorum of the chain's witnesses must cosign the block.";
    case 'evm':
      return `The block must be posted to the EVM chain, and that post must be ${level} there.`;
  }
}
