import { PawlError, type Refusal } from '@pawl/protocol';
import type { States } from '@pawl/runtime';
import type { ChainCommands } from '../api';
import { batchMakerActor } from '../batch-maker/actor';
import { BatchSigned } from '../batch-maker/events';
import { batchedTo } from '../batch-maker/model';
import { BlocksLogged } from '../block-log/events';
import { BlockSealed } from '../block-producer/events';
import { lastSealed } from '../block-producer/queries';
import { defineActor, type ChainHost } from '../definition';
import { CheckpointWitnessed } from '../gatherer/events';
import { headsOf } from '../head-tracker/queries';
import { copying } from '../mirror/copying';
import { requireCount } from '../queries/arguments';
import { settleChecked } from './copy';
import type { SettledBlock } from './events';
import type { SettledHeads } from './heads';
import { settlerMachine } from './machine';
import { settler } from './model';
import type { EvmPorts, SettlementChain, SettlerPorts } from './ports';
import { liftRestraint } from './restraint';
import { readSettledBlock, sealedBlocks } from './sealed-blocks';
import { witnessedBlocks } from './witnessed-blocks';

/** How long `settle` waits for another actor. */
const CATCH_UP_MS = 5000;
const WEI_PER_GWEI = 1_000_000_000n;

type Settlement =
  | Exclude<SettlerPorts['settlement'], { kind: 'evm' }>
  | ({ readonly kind: 'evm'; readonly maxFeeGwei: number } & Omit<EvmPorts, 'chain' | 'feeCap'>);

interface Needs extends ChainHost<{ readonly settlement: Settlement; readonly witnesses: object | null }> {
  /** Null unless the chain posts to an EVM chain. */
  readonly account: SettlementChain | null;
}

const advanced = { type: 'advanced' } as const;

export const settlerActor = defineActor({
  model: settler,
  machine: settlerMachine,
  scope: 'sequenced chain',
  restartsFor: 'witnesses',
  wakeOn: [
    { label: 'signed', events: [BatchSigned], nudge: advanced },
    { label: 'sealed', events: [BlockSealed], nudge: advanced },
    { label: 'logged', events: [BlocksLogged], nudge: advanced },
    { label: 'witnessed', events: [CheckpointWitnessed], nudge: advanced },
  ],

  start(host: Needs, spawn) {
    const { chain, account, log, clock, logger, watcher, settlementGuard } = host;
    if (account) logger.info('Settling on an EVM chain', { chain, account: account.address });
    warnOfNewContract(host);
    const witnessed = witnessedBlocks(host, chain);
    const actor = spawn({
      ports: {
        settlement: settlementPorts(host),
        restraint: () => settlementGuard?.restraintOn(chain) ?? null,
        blocks: {
          ...sealedBlocks(log, chain),
          ...(host.settings.witnesses && { newestLogged: witnessed.newest }),
        },
        witnessed,
        now: () => clock.now(),
        durable: () => log.journal.settled(),
        onTrouble: (trouble) =>
          trouble === null
            ? logger.info('Settlement goes on', { chain })
            : logger.warn('Settlement is held', { chain, trouble }),
      },
      lag: () =>
        Math.max(0, lastSealed(log.durable, chain) - (log.durable.of(settler, chain).finalized?.number ?? 0)),
    });

    const settle: ChainCommands['settle'] = async ({ confirm, ...numbers }) => {
      if (confirm !== undefined) {
        if (await liftRestraint(host, host.settings.settlement.kind, confirm))
          actor.nudge({ type: 'confirmed' });
        if (numbers.safe === undefined && numbers.finalized === undefined) return;
      }
      const blocks = await blocksToSettle(host, numbers);
      const refusal = await actor.ask<Refusal | null>((reply) => ({ type: 'settle', ...blocks, reply }));
      if (refusal) throw new PawlError(refusal.code, refusal.detail);
      // The head-tracker follows a commit later, and whoever asked will read the heads next.
      await watcher.until(chain, (states) => headsShowSettlement(states, chain), { timeoutMs: CATCH_UP_MS });
    };
    // Block 0 is settled once it is sealed and batched.
    return {
      ready: watcher.until(chain, (states) => states.of(settler, chain).safe !== null),
      commands: { settle },
    };
  },

  mirror: copying('settler', settleChecked),
  summarize: (event) =>
    event.type === 'BlocksSettled'
      ? `safe ${event.safe.number} · finalized ${event.finalized.number}`
      : undefined,
});

/** A bridge trusts one contract for good, so it pays no withdrawal that is posted only to another. */
function warnOfNewContract({ chain, settings: { settlement }, log, logger }: Needs): void {
  const before = log.durable.of(settler, chain).contract?.address;
  const now = settlement.kind === 'evm' ? settlement.contract : null;
  if (before && before !== now)
    logger.warn(
      'Posts no longer go to the same contract. A bridge that relies on the old one pays no new withdrawal',
      { chain, before, now },
    );
}

function settlementPorts({ settings: { settlement }, account }: Needs): SettlerPorts['settlement'] {
  if (settlement.kind !== 'evm') return settlement;
  // With no account to post from, the heads stay where they are: `settle` takes no orders for that kind.
  if (!account) return { kind: 'manual' };
  return { ...settlement, chain: account, feeCap: BigInt(settlement.maxFeeGwei) * WEI_PER_GWEI };
}

/** The blocks that an operator names, once each is sealed and batched. */
async function blocksToSettle(
  host: Needs,
  numbers: Parameters<ChainCommands['settle']>[0],
): Promise<Partial<SettledHeads>> {
  const { kind } = host.settings.settlement;
  if (kind !== 'manual')
    throw new PawlError(
      'conflict',
      `"${host.chain}" has ${kind} settlement; only manual settlement takes orders`,
    );
  const restraint = host.settlementGuard?.restraintOn(host.chain);
  if (restraint) throw new PawlError('conflict', restraint.reason);
  if (numbers.safe === undefined && numbers.finalized === undefined)
    throw new PawlError('invalid', 'give a block number as safe, as finalized, or both');
  const safe = await sealedAndBatched(host, 'safe', numbers.safe);
  const finalized = await sealedAndBatched(host, 'finalized', numbers.finalized);
  if (safe && finalized && finalized.number > safe.number)
    throw new PawlError('invalid', `finalized (${finalized.number}) cannot be above safe (${safe.number})`);
  return { safe, finalized };
}

async function sealedAndBatched(
  { chain, log, watcher, peer }: Needs,
  level: string,
  number: number | undefined,
): Promise<SettledBlock | undefined> {
  if (number === undefined) return undefined;
  const last = lastSealed(log.durable, chain);
  if (requireCount(level, number) > last)
    throw new PawlError('not_yet', `block ${number} cannot be ${level}: the last sealed block is ${last}`);
  const block = await readSettledBlock(log, chain, number);
  const batched = (): boolean => batchedTo(log.durable, chain) >= block.end;
  if (!batched()) peer(batchMakerActor, chain).flush(block.end);
  if (await watcher.until(chain, batched, { timeoutMs: CATCH_UP_MS })) return block;
  throw new PawlError('not_yet', `block ${number} cannot be ${level}: no signed batch covers it yet`);
}

function headsShowSettlement(states: States, chain: string): boolean {
  const { safe, finalized } = states.of(settler, chain);
  const { localSafe, localFinalized } = headsOf(states, chain);
  return localSafe?.number === safe?.number && localFinalized?.number === finalized?.number;
}
