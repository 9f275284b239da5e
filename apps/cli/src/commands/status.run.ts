import { connect } from '@pawl/client';
import type { ActorStatus, ClusterStatus, MirrorStatus, NodeStatus, WitnessStatus } from '@pawl/protocol';
import { EXIT_FAILED } from '../failure';
import { printJson, printLine, printTable } from '../output';
import { reach } from '../reach';
import type { StatusFlags } from './status';
import { printObjectStore } from './status.object-store';
import { formatHeads, printOverview } from './status.overview';

type Chains = NodeStatus['chains'];

/** A chain and its actors take about ten lines. */
const MOST_CHAINS_IN_FULL = 5;

export async function status(flags: StatusFlags): Promise<void> {
  const client = connect(await reach(flags));
  // For the node's own word on a chain that is unknown or guarded.
  if (flags.chain !== undefined) await client.info();
  const isShown = (chain: string | null): boolean => !flags.chain || !chain || chain === flags.chain;
  const whole = await client.node.status();
  const chains = whole.chains.filter(({ name }) => isShown(name));
  const actors = whole.actors.filter(({ chain }) => isShown(chain));
  if (actors.some(({ health }) => health === 'failed')) process.exitCode = EXIT_FAILED;
  if (flags.json) return printJson({ ...whole, chains, actors });

  const { high, low } = whole.watermarks;
  printLine(
    `pawl ${whole.version}${whole.readOnly ? ', read-only' : ''}; journal at ${high}, durable to ${low}`,
  );
  if (whole.objectStore) printObjectStore(whole.objectStore);
  if (whole.cluster) printCluster(whole.cluster);
  if (chains.length > MOST_CHAINS_IN_FULL && !flags.full) {
    if (whole.witness) printWitness(whole.witness);
    return printOverview(chains, actors, whole);
  }
  if (chains.length > 0 || !whole.witness) printChains(chains);
  for (const { name, mirror } of chains) if (mirror) printMirror(name, mirror);
  printQuorums(chains);
  if (whole.witness) printWitness(whole.witness);
  if (!whole.cluster || actors.length > 0) printActors(actors);
}

function printCluster({ name, role, leader, lag, tailBytes, members, trouble }: ClusterStatus): void {
  printLine(
    `${role} in cluster ${name}; leader ${leader ?? 'unknown'}; ${lag} events behind; ${tailBytes} bytes in etcd`,
  );
  if (trouble) printLine(trouble);
  printLine('');
  printTable([
    ['MEMBER', 'ROLE', 'OFFSET'],
    ...members.map(({ url, readOnly, offset }) => [
      url ?? '-',
      readOnly ? 'replica' : url === leader ? 'leader' : 'standby',
      offset,
    ]),
  ]);
}

function printChains(chains: Chains): void {
  printLine('');
  if (chains.length === 0)
    return printLine('No chain is visible. A guarded one needs its token in PAWL_TOKEN.');
  printTable([
    ['CHAIN', 'KIND', 'TXS', 'ARCHIVED', 'UNSAFE', 'SAFE', 'FINALIZED', 'VERIFIER KEY'],
    ...chains.map(({ name, kind, mirrored, paused, size, archivedTo, heads, verifierKey }) => [
      name,
      mirrored ? 'mirrored' : paused ? `${kind}, paused` : kind,
      size,
      archivedTo,
      formatHeads(heads.crossUnsafe, heads.localUnsafe),
      formatHeads(heads.crossSafe, heads.localSafe),
      formatHeads(heads.crossFinalized, heads.localFinalized),
      verifierKey ?? '-',
    ]),
  ]);
  for (const { name, heads, aheadOfClockMs } of chains) {
    if (aheadOfClockMs) {
      const until = new Date(Date.now() + aheadOfClockMs).toISOString().slice(0, 16);
      printLine(`${name}: its time is ahead of the node's clock, and stands still until about ${until}Z`);
    }
    if (!heads.blocked) continue;
    const { level, block, source, reason } = heads.blocked;
    const by = source ? ` by log ${source.logIndex} of ${source.chain} block ${source.block}` : '';
    printLine(`${name}: block ${block} is held from cross-${level}${by}: ${reason}`);
  }
}

/** Why it has halted, and a source's trouble, are printed with the actors. */
function printMirror(chain: string, { executes, sources, waiting, halted, excused }: MirrorStatus): void {
  printLine('');
  const checks = executes
    ? 'runs the app again, and checks every result'
    : 'has no app, so it checks no results';
  printLine(`The mirror of ${chain} ${halted ? 'has HALTED' : checks}.`);
  if (waiting) printLine(`It waits: ${waiting}`);
  const { timeouts, outOfMemory, accepted } = excused;
  if (timeouts + outOfMemory + accepted > 0)
    printLine(
      `Results that stand although the app did not give them here: ${timeouts} for time, ${outOfMemory} for memory, ${accepted} accepted.`,
    );
  printTable([
    ['SOURCE', 'LAST BLOCK', 'STATE'],
    ...sources.map(({ url, blocks, trouble }) => [
      url,
      blocks > 0 ? blocks - 1 : '-',
      trouble ? 'in trouble' : 'ok',
    ]),
  ]);
}

/** A witness's trouble is its gatherer's too, and is printed with the actors. */
function printQuorums(chains: Chains): void {
  const rows = chains.flatMap(({ name: chain, witnessed }) =>
    (witnessed ? [{ ...witnessed, name: '(quorum)' }, ...witnessed.witnesses] : []).map(
      ({ name, txs, blocks }) => [chain, name, txs ?? '-', blocks ?? '-'],
    ),
  );
  if (rows.length === 0) return;
  printLine('');
  printTable([['CHAIN', 'WITNESS', 'TXS', 'BLOCKS'], ...rows]);
}

function printWitness({ name, verifierKey, logs }: WitnessStatus): void {
  printLine('');
  printLine(`witness ${verifierKey ?? `${name}, which does not cosign on this node now`}`);
  if (logs.length > 0) printTable([['LOG', 'COSIGNED'], ...logs.map(({ origin, size }) => [origin, size])]);
}

function printActors(actors: readonly ActorStatus[]): void {
  printLine('');
  printTable([
    ['CHAIN', 'ACTOR', 'STATE', 'HEALTH', 'MAILBOX', 'LAG', 'RESTARTS'],
    ...actors.map((a) => [a.chain ?? '-', a.actor, a.state, a.health, a.mailbox.messages, a.lag, a.restarts]),
  ]);
  for (const { chain, actor, error } of actors)
    if (error) printLine(`${chain ? `${chain}/` : ''}${actor}: ${error}`);
}
