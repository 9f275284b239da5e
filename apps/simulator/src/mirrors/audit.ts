// What must hold once the faults have stopped, with an operator that is honest.
import { blockLog, isVoided, signedHead } from '@pawl/actors';
import type { Node } from '@pawl/node';
import type { Block, BlockContents } from '@pawl/protocol';
import type { World } from '../world';
import type { NodeHost, Parties } from './host';

const ALL = { limit: 256 };
const LATE_LOG = /^Log .* cannot be consumed yet$/;

/** How far a node has come with a chain, as `pawl status` shows it. */
export function extentOf(node: Node, name: string): string {
  const chain = node.chain(name);
  const { sequenced, batched } = chain.progress();
  return JSON.stringify({
    sequenced,
    batched,
    sealed: chain.lastSealed(),
    logged: signedHead(node.log.durable, name, 'blocks')?.size,
  });
}

/** What keeps the nodes from being at rest, or null. */
export function unfinished({ plan, hosts }: Parties, operator: NodeHost): string | null {
  const live = hosts.filter(({ isGone }) => !isGone);
  const away = live.find(({ node }) => !node);
  if (away || !operator.node || !operator.sequences) return `${(away ?? operator).name} does not serve`;
  for (const { name, node } of live as (NodeHost & { node: Node })[]) {
    const { chains, actors } = node.status(0);
    for (const { name: chain, mirror } of chains) {
      const [own, wanted] = [extentOf(node, chain), extentOf(operator.node, chain)];
      if (own !== wanted) return `${name} has ${own} of "${chain}", not ${wanted}: ${JSON.stringify(mirror)}`;
    }
    const ill = actors.find(({ health }) => health !== 'running');
    if (ill) return `${name} has the actor ${JSON.stringify(ill)}`;
  }
  for (const name of plan.chains) {
    for (const { name: host, node } of live as (NodeHost & { node: Node })[]) {
      const chain = node.chain(name);
      const { sequenced, finalized } = chain.progress();
      if (finalized < sequenced || chain.headsNow().localFinalized?.number !== chain.lastSealed())
        return `"${name}" is not finalized on ${host}: ${JSON.stringify(node.status(0).chains.find((each) => each.name === name))}`;
    }
  }
  const { actors } = operator.node.status(0);
  const busy = actors.find(
    ({ actor, state, lag }) => ['timers', 'inbox'].includes(actor) && (state !== 'idle' || lag > 0),
  );
  return busy ? `the operator's ${busy.actor} is ${busy.state}` : null;
}

/** Every mirror serves what the operator does, and that has all that was ever finalized. */
export async function requireSameAnswers(parties: Parties, operator: NodeHost): Promise<void> {
  const { world, plan, hosts, checker } = parties;
  // No signature covers a reason, or what a mirror without the app is told of a config.
  const wasLiedTo =
    world.hits.has('source changes an answer') || world.hits.has('source repeats an old answer');
  for (const chain of plan.chains) {
    const wanted = await answersOf(operator.node as Node, chain);
    for (const [number, hash] of checker.finalized.get(chain) ?? [])
      if (wanted.blocks[number]?.hash !== hash)
        world.fail(
          'Finalized means held and checked',
          `${operator.name} lacks block ${number} of "${chain}", which was finalized`,
        );
    countPaths(world, operator.node as Node, chain, wanted.blocks);
    for (const { name, node } of hosts) {
      if (!node || name === operator.name) continue;
      const hasTrueConfigs = plan.executes(name) && plan.executes(operator.name);
      const unsigned = [
        // A mirror whose own process dies twice in a revert keeps its own reason.
        (wasLiedTo || world.hits.has('app process killed')) && 'reason',
        wasLiedTo && !hasTrueConfigs && 'config',
      ];
      const text = (value: unknown): string =>
        JSON.stringify(value, (key, each: unknown) => {
          // Why a claim was void depends on what had arrived, so a mirror may find another cause.
          if (key === 'reason' && isVoided(each as string | null)) return 'void';
          if (unsigned.includes(key)) return undefined;
          // Of several logs that a transaction asks for, a mirror cannot know which one was late.
          return key === 'reason' && LATE_LOG.test(String(each)) ? 'late' : each;
        });
      for (const [what, given] of Object.entries(await answersOf(node, chain))) {
        const [own, theirs] = [text(given), text(wanted[what])];
        if (own === theirs) continue;
        const from = Math.max(0, own.split('').findIndex((char, at) => char !== theirs[at]) - 100);
        const [a, b] = [own, theirs].map((each) => each.slice(from, from + 300));
        world.fail(
          'Answers are right',
          `${name} serves the ${what} of "${chain}" with\n${a}\nand the operator\n${b}`,
        );
      }
    }
  }
}

type Blocks = readonly (Block & BlockContents)[];

async function answersOf(node: Node, name: string): Promise<{ blocks: Blocks } & Record<string, unknown>> {
  const chain = node.chain(name);
  const page = await chain.blockPageJson({ ...ALL, receipts: true, diff: true, config: true });
  const { blocks } = JSON.parse(page) as { blocks: Blocks };
  return {
    blocks,
    transactions: await chain.txs(ALL),
    batches: await chain.batches(ALL),
    state: await chain.listState(ALL),
    logs: await chain.logs(ALL),
    checkpoints: [await chain.checkpoint(), await chain.blockLogCheckpoint()],
    'block log': Buffer.from(
      await chain.blockLogTile({ level: 'entries', index: 0, width: blocks.length }),
    ).toString('hex'),
  };
}

/** What the mirrors have had to reproduce. */
function countPaths(world: World, { log }: Node, chain: string, blocks: Blocks): void {
  if (log.durable.of(blockLog, chain).newestRoot) world.reach('state root signed');
  if (blocks.some(({ diff }) => diff && 'migrated' in diff)) world.reach('app migrated');
  for (const { code, consumed, logs, output } of blocks.flatMap(({ receipts }) => receipts ?? [])) {
    world.reachIfListed(`receipt: ${code}`);
    for (const caught of ['not_yet', 'no_such_log'] as const)
      if (Array.isArray(output) && output.includes(caught)) world.reach(`caught: ${caught}`);
    if (logs[0]?.topic === 'fired') world.reach('timer fired');
    if (logs[0]?.topic === 'delivered') world.reach('sequenced log delivered');
    else if (consumed.length > 0) world.reach('sequenced log consumed');
  }
}
