import type { Reader, States } from '@pawl/runtime';
import { blockProducer } from '../block-producer/model';
import { scanConsumed, signedBlocks } from '../block-producer/projection';
import { settler } from '../settler/model';
import { HeadsStarted, type HeadTrackerEvent, type Position, type Positions } from './events';
import type { DependentBlock, Message } from './graph';
import { positionOf, trackedChain, type HeadTrackerState } from './model';
import { moveHeads, type Moves } from './moves';

/** Brings the heads of the sequenced chains up to what their block-producers and settlers have made durable. */
export async function moveSequenced(
  state: HeadTrackerState,
  names: readonly string[],
  reader: Reader,
  states: States,
): Promise<Moves> {
  const readPosition = async (chain: string, number: number): Promise<Position | null> =>
    (await signedBlocks.list(reader, chain, number, 1))[0] ?? null;

  const started: HeadTrackerEvent[] = [];
  for (const chain of names.filter((name) => !trackedChain(state, name))) {
    const genesis = await readPosition(chain, 0);
    if (genesis) started.push(HeadsStarted.make({ chain, genesis: positionOf(genesis) }));
  }
  if (started.length > 0) return { events: started, unfinished: true };

  const sequenced = state.chains.filter(({ followed }) => !followed);
  return moveHeads({
    chains: sequenced.map((tracked) => ({ tracked, local: localHeads(states, tracked.name, tracked.local) })),
    graph: (chain, from, to) => consumingBlocks(reader, names, chain, from, to),
    readPosition,
  });
}

function localHeads(states: States, chain: string, recorded: Positions): Positions {
  const { safe, finalized } = states.of(settler, chain);
  return {
    unsafe: positionOf(states.of(blockProducer, chain).latest ?? recorded.unsafe),
    safe: safe ?? recorded.safe,
    finalized: finalized ?? recorded.finalized,
  };
}

/**
 * `ctx.consume` takes only what is sealed, or cross-finalized on a followed chain. So these messages are valid,
 * and only those from sequenced chains can hold a head.
 */
async function* consumingBlocks(
  reader: Reader,
  sequenced: readonly string[],
  chain: string,
  from: number,
  to: number,
): AsyncGenerator<DependentBlock, void> {
  let number = from;
  let messages: Message[] = [];
  for await (const { block, source } of scanConsumed(reader, chain, from, to)) {
    if (!sequenced.includes(source.chain)) continue;
    if (block !== number && messages.length > 0) {
      yield { number, timestamp: null, messages };
      messages = [];
    }
    number = block;
    const place = { chain: source.chain, block: source.block, logIndex: source.logIndex };
    messages.push({ chain, block, logIndex: messages.length, source: place, check: async () => null });
  }
  if (messages.length > 0) yield { number, timestamp: null, messages };
}
