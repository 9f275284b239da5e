// The last word on a run: all answers against the model, and a replay of the disk against both.
import { isDeepStrictEqual } from 'node:util';
import type { ConsumedLog, LogRef } from '@pawl/actors';
import type { InboxLog } from '@pawl/app-host';
import type { Store } from '@pawl/journal';
import type { ChainConfig, Node } from '@pawl/node';
import type { Batch, Block, BlockConfig, BlockContents, Signer } from '@pawl/protocol';
import { checkStorage, type ChainSummary } from '@pawl/recovery';
import { OUT_OF_TURN } from '../app';
import type { Bucket } from '../bucket';
import type { Disk } from '../disk/disk';
import { PERFECT_IO } from '../disk/io';
import { SimulatedStore } from '../disk/store';
import { Life } from '../life';
import type { Stage } from '../stage';
import type { World } from '../world';
import { askStateProof, readBlockLog } from './block-log';
import { ZEROS } from './formats';
import { History, type Choices } from './history';
import { requireDeliveriesOnce, requireTimersOnce } from './hooks';
import { ACTIVATION, claimIn } from './model-system';
import { askFollowedLogs, EVERYTHING, QUESTIONS } from './questions';
import { clip, type Shown } from './shown';

const ALL = { limit: 10_000 };

const hasRoot = (entry = ''): boolean => entry.length > ZEROS.length;

interface Contents {
  readonly bodies: readonly Buffer[];
  readonly batches: readonly Batch[];
  readonly blocks: readonly (Block & BlockContents)[];
  /** The entries of the block log, in hex. */
  readonly logged: readonly string[];
}

export interface Audited {
  readonly answers: number;
  /** What a replay must come to. */
  readonly chains: Readonly<Record<string, ChainSummary>>;
}

/** Reads all that an idle node has, builds the model from its free choices, and holds every answer against that. */
export async function audit(stage: Stage, node: Node, signer: Signer): Promise<Audited> {
  const { world, checker, followed } = stage;
  const contents = new Map<string, Contents>();
  for (const name of Object.keys(node.config.chains)) contents.set(name, await readAll(stage, node, name));

  const chains: Record<string, ChainSummary> = {};
  let answers = 0;
  for (const [name, { bodies, batches, blocks, logged }] of contents) {
    const { shown, submissions, executions } = checker.of(name);
    const logsOf = (chain: string): InboxLog[] => consumableLogs(stage, contents, chain);
    const receipts = blocks.flatMap((block) => block.receipts ?? []);
    const settings = node.config.chains[name] as ChainConfig;
    requireTimersOnce(shown, blocks, settings);
    requireDeliveriesOnce(stage, shown, receipts, settings, logsOf);
    for (const { index, reason } of receipts)
      if (reason === OUT_OF_TURN)
        shown.fail('One order', `the mempool let transaction ${index} pass out of its turn`);

    const activation = blocks.find(({ diff }) => diff?.[ACTIVATION])?.diff?.[ACTIVATION];
    const choices: Choices = {
      bodies,
      batches,
      blocks: blocks.map((block) => ({ ...block, config: configOf(stage, shown, block, bodies) })),
      hasRoot: (block) => hasRoot(logged[block]),
      execution: (index) => executions.latest[index] ?? { number: -1, tooEarly: false },
      sourceLog: (source) => sourceLog(stage, contents, source),
      logsOf,
      activatedAt: (activation as { index: number } | undefined)?.index ?? 0,
    };
    const history = await History.of(name, choices, signer);
    submissions.holdAgainst(
      history.txs.map(({ id }, index) => (claimIn(bodies[index] as Buffer) ? null : id)),
    );
    answers += shown.holdAgainst(history);
    countPaths(stage, history, choices);
    const rooted = logged.findLastIndex(hasRoot);
    chains[name] = {
      size: bodies.length,
      chainHash: history.chainHashBelow(bodies.length),
      root: history.tree.root(0, bodies.length),
      batches: batches.length,
      blocks: blocks.length,
      loggedBlocks: blocks.length,
      stateRoot: rooted < 0 ? null : { block: rooted, root: history.stateTree(rooted).root },
      heads: node.chain(name).headsNow(),
    };
  }
  for (const name of Object.keys(node.config.follow)) {
    const [chain, evm] = [node.chain(name), followed.named(name)];
    const wrong = evm && (await askFollowedLogs(chain, evm, checker.heads.anchorOf(name) ?? 0));
    if (wrong) world.fail('Heads are sound', wrong);
    const counts = { size: 0, batches: 0, blocks: 0, loggedBlocks: 0 };
    chains[name] = { ...counts, chainHash: null, root: null, stateRoot: null, heads: chain.headsNow() };
  }
  return { answers, chains };
}

/** `pawl replay` on what a power loss leaves of the stopped node's disk. */
export async function replayDisk(
  world: World,
  disk: Disk,
  chains: Audited['chains'] = {},
  bucket?: Bucket,
): Promise<void> {
  disk.outlive('power loss');
  const withScratch = <T>(use: (store: Store) => Promise<T>): Promise<T> =>
    use(new SimulatedStore((how) => world.fail('Replayable', how)).open(PERFECT_IO));
  const objectStore = bucket?.connect(new Life(world, () => undefined), disk);
  const report = await checkStorage(
    async () => ({ ...disk.open(PERFECT_IO), objectStore }),
    undefined,
    withScratch,
  );
  if (!report.ok || report.from > 0)
    world.fail('Replayable', `replay from ${report.from} finds ${clip(report.problems)}`);
  for (const [name, wanted] of Object.entries(chains)) {
    if (!isDeepStrictEqual(report.chains[name], wanted))
      world.fail(
        'Replayable',
        `replay gives "${name}"\n${clip(report.chains[name])}\nand the node had\n${clip(wanted)}`,
      );
  }
}

async function readAll({ world, checker }: Stage, node: Node, name: string): Promise<Contents> {
  const [chain, { shown }] = [node.chain(name), checker.of(name)];
  const { txs } = await chain.txs(ALL);
  shown.expect('One order', 'the whole order', txs, (history) => history.txs);
  const { batches } = await chain.batches(ALL);
  for (const batch of batches) shown.batch(batch);
  const blocks = [];
  for (let number = 0; number <= shown.lastBlock; number++)
    blocks.push(await chain.block(number, EVERYTHING));
  for (const block of blocks) shown.block(block);
  const asking = { chain, shown, random: world.random, before: shown.reached };
  for (const question of ['all state', 'logs', 'proof', 'receipt proof']) await QUESTIONS[question]?.(asking);
  const logged = await readBlockLog(chain, shown);
  if (node.config.chains[name]?.stateRoots && hasRoot(logged.at(-1))) {
    if (await askStateProof(asking)) world.reach('state proved');
    else
      shown.fail('Answers are right', 'the last block has a state root, and the node proves nothing by it');
  }

  const bodies = txs.map(({ body }) => Buffer.from(body, 'base64'));
  // Also the oldest, whose events are archived and whose ids have been merged.
  for (const [index, result] of (bodies.length > 0 ? await chain.submitMany(bodies) : []).entries()) {
    if ('error' in result || !result.duplicate || result.index !== index)
      shown.fail('Exactly once', `transaction ${index}, sent again, got ${clip(result)}`);
  }
  if (
    txs.length !== shown.reached.finalized ||
    batches.at(-1)?.end !== txs.length ||
    blocks.at(-1)?.end !== txs.length
  )
    shown.fail('One order', `${shown.reached.finalized} transactions were shown, and not all can be read`);
  for (const cuts of [batches, blocks]) {
    const wrong = cuts.find(
      (cut, i) => i > 0 && (cut.end <= cut.start || cut.timestamp < (cuts[i - 1]?.timestamp ?? 0)),
    );
    if (wrong) shown.fail('Checkable', `this is empty, or older than its parent: ${clip(wrong)}`);
  }
  return { bodies, batches, blocks, logged };
}

/** The rules that a block names. They must be some that were configured, and it must keep to them. */
function configOf(
  { checker }: Stage,
  shown: Shown,
  block: Block & BlockContents,
  bodies: readonly Buffer[],
): BlockConfig {
  const config = checker.blockConfigs.get(block.configHash);
  if (!config) throw new Error(`block ${block.number} of "${shown.chain}" names a config that never was`);
  const count = block.end - block.start;
  const bytes = Buffer.concat(bodies.slice(block.start, block.end)).length;
  const gas = (block.receipts ?? []).reduce((sum, { gasUsed }) => sum + gasUsed, 0);
  if (count > config.maxTxs || gas > config.maxGas || (count > 1 && bytes > config.maxBytes))
    shown.fail(
      'Bounded',
      `block ${block.number} has ${count} transactions, ${bytes} bytes and ${gas} gas under ${clip(config)}`,
    );
  return config;
}

/** A sequenced source is taken from its own chain's receipts, which are held against the model in their turn. */
function sourceLog(
  { followed }: Stage,
  contents: ReadonlyMap<string, Contents>,
  source: LogRef,
): ConsumedLog | null {
  const evm = followed.named(source.chain);
  if (evm) return evm.blocks[source.block]?.body.logs[source.logIndex] ?? null;
  const receipts = contents.get(source.chain)?.blocks[source.block]?.receipts ?? [];
  const log = receipts.flatMap(({ logs }) => logs)[source.logIndex];
  return log ? { topic: log.topic, data: log.data } : null;
}

function consumableLogs(
  { followed, checker }: Stage,
  contents: ReadonlyMap<string, Contents>,
  chain: string,
): InboxLog[] {
  const evm = followed.named(chain);
  const byBlock: readonly (readonly ConsumedLog[])[] = evm
    ? Array.from(
        { length: checker.heads.crossFinalized(chain) + 1 },
        (_, at) => evm.blocks[at]?.body.logs ?? [],
      )
    : (contents.get(chain)?.blocks ?? []).map(({ receipts = [] }) =>
        receipts.flatMap(({ logs }) => logs.map(({ topic, data }) => ({ topic, data }))),
      );
  return byBlock.flatMap((logs, block) => logs.map((log, logIndex) => ({ chain, block, logIndex, ...log })));
}

function countPaths({ world, followed }: Stage, { moments, txs }: History, choices: Choices): void {
  const { blocks, bodies, activatedAt } = choices;
  if (activatedAt > 0) world.reach('activated after its start');
  for (const [index, body] of bodies.entries()) {
    const [claim, { receipt } = { receipt: null }] = [claimIn(body), moments[index]];
    if (claim?.kind === 'open') world.reach('block opened for migrate');
    if (claim?.kind === 'timer' && receipt)
      world.reach(receipt.logs.length === 0 ? 'timer stale or failed' : 'timer fired');
    if (claim?.kind === 'log' && receipt?.logs.length)
      world.reach(followed.named(claim.chain) ? 'followed log delivered' : 'sequenced log delivered');
  }
  if (txs.length >= 256) world.reach('full Merkle tile');
  if (new Set(blocks.flatMap(({ config }) => config.app?.version ?? [])).size > 1)
    world.reach('app migrated');
  for (const { receipt } of moments) {
    world.reachIfListed(`receipt: ${receipt?.code}`);
    for (const { chain } of receipt?.consumed ?? [])
      world.reach(followed.named(chain) ? 'followed log consumed' : 'sequenced log consumed');
  }
}
