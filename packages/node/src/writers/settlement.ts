import {
  batchMaker,
  headsOf,
  lastSealed,
  readSettledBlock,
  requireCount,
  sealedBlocks,
  settler,
  settlerMachine,
} from '@pawl/actors';
import type { ChainCommands, SettledBlock, SettlementChain, SettlerPorts } from '@pawl/actors';
import { PawlError, type Refusal } from '@pawl/protocol';
import type { States } from '@pawl/runtime';
import type { SettlementConfig } from '../config/types';
import { openSettlementChain, refuseSharedAccounts } from '../settlement/account';
import type { WriterContext } from './context';
import type { Ordering } from './ordering';

/** How long `settle` waits for another actor. */
const CATCH_UP_MS = 5000;
const WEI_PER_GWEI = 1_000_000_000n;

/** A chain's settler. */
export type Settlement = Pick<ChainCommands, 'settle'>;

/** By chain, the accounts of those that settle on an EVM chain. A retired chain posts no more, and has none. */
export async function openAccounts(
  context: Pick<WriterContext, 'config' | 'openSettlement'>,
  signal: AbortSignal,
): Promise<Map<string, SettlementChain>> {
  const { config, openSettlement = openSettlementChain } = context;
  const accounts = new Map<string, SettlementChain>();
  for (const [chain, { settlement, retired }] of Object.entries(config.chains)) {
    if (settlement.kind === 'evm' && settlement.account && !retired)
      accounts.set(chain, await openSettlement({ chain, ...settlement.account, signal }));
  }
  refuseSharedAccounts(accounts);
  return accounts;
}

export function startSettlement(
  { system, log, clock, logger, watcher }: WriterContext,
  stream: string,
  config: SettlementConfig,
  account: SettlementChain | undefined,
  ordering: Pick<Ordering, 'flush'>,
): Settlement {
  if (account) logger.info('Settling on an EVM chain', { chain: stream, account: account.address });
  const actor = system.spawn({
    model: settler,
    machine: settlerMachine,
    stream,
    ports: {
      settlement: settlementPorts(config, account),
      blocks: sealedBlocks(log, stream),
      now: () => clock.now(),
      durable: () => log.journal.settled(),
      onTrouble: (trouble) =>
        trouble === null
          ? logger.info('Settlement goes on', { chain: stream })
          : logger.warn('Settlement is held', { chain: stream, trouble }),
    },
    lag: () =>
      Math.max(0, lastSealed(log.durable, stream) - (log.durable.of(settler, stream).finalized?.number ?? 0)),
    wakeOn: { BlockSealed: { type: 'advanced' }, BatchSigned: { type: 'advanced' } },
  });

  async function sealedAndBatched(
    level: string,
    number: number | undefined,
  ): Promise<SettledBlock | undefined> {
    if (number === undefined) return undefined;
    const last = lastSealed(log.durable, stream);
    if (requireCount(level, number) > last)
      throw new PawlError('not_yet', `block ${number} cannot be ${level}: the last sealed block is ${last}`);
    const block = await readSettledBlock(log, stream, number);
    const batched = (): boolean => log.durable.of(batchMaker, stream).frontier.size >= block.end;
    if (!batched()) ordering.flush(block.end);
    if (await watcher.until(stream, batched, { timeoutMs: CATCH_UP_MS })) return block;
    throw new PawlError('not_yet', `block ${number} cannot be ${level}: no signed batch covers it yet`);
  }

  return {
    async settle(numbers) {
      if (config.kind !== 'manual')
        throw new PawlError(
          'conflict',
          `"${stream}" has ${config.kind} settlement; only manual settlement takes orders`,
        );
      if (numbers.safe === undefined && numbers.finalized === undefined)
        throw new PawlError('invalid', 'give a block number as safe, as finalized, or both');
      const safe = await sealedAndBatched('safe', numbers.safe);
      const finalized = await sealedAndBatched('finalized', numbers.finalized);
      if (safe && finalized && finalized.number > safe.number)
        throw new PawlError(
          'invalid',
          `finalized (${finalized.number}) cannot be above safe (${safe.number})`,
        );
      const refusal = await actor.ask<Refusal | null>((reply) => ({
        type: 'settle',
        safe,
        finalized,
        reply,
      }));
      if (refusal) throw new PawlError(refusal.code, refusal.detail);
      // The head-tracker follows a commit later, and whoever asked will read the heads next.
      await watcher.until(stream, (states) => headsShowSettlement(states, stream), {
        timeoutMs: CATCH_UP_MS,
      });
    },
  };
}

function headsShowSettlement(states: States, chain: string): boolean {
  const { safe, finalized } = states.of(settler, chain);
  const { localSafe, localFinalized } = headsOf(states, chain);
  return localSafe?.number === safe?.number && localFinalized?.number === finalized?.number;
}

function settlementPorts(
  config: SettlementConfig,
  chain: SettlementChain | undefined,
): SettlerPorts['settlement'] {
  if (config.kind !== 'evm') return config;
  // With no account to post from, the heads stay where they are: `settle` takes no orders for that kind.
  return chain ? { ...config, chain, feeCap: BigInt(config.maxFeeGwei) * WEI_PER_GWEI } : { kind: 'manual' };
}
