import { toBase64 } from '@pawl/protocol';
import type {
  CheckReport,
  Difference,
  JournalEvent,
  LostTail,
  LostTxs,
  ReexecuteReport,
  RepairReport,
} from '@pawl/recovery';
import { printJson, printLine, printTable } from '../output';

export function printCheck({ ok, offset, from, chains, problems }: CheckReport): void {
  if (ok) printChains(chains);
  for (const [name, { stateRoot }] of ok ? Object.entries(chains) : []) {
    const how =
      from === 0
        ? 'was computed again from its diffs'
        : 'was not computed again, since that needs every segment';
    if (stateRoot)
      printLine(`The newest state root of "${name}", of block ${stateRoot.block}, ${how}: ${stateRoot.root}`);
  }
  for (const problem of problems) {
    const where = [
      problem.offset === null ? '' : ` at offset ${problem.offset}`,
      problem.chain ? ` in "${problem.chain}"` : '',
    ];
    printLine(`Problem${where.join('')}: ${problem.problem}.`);
    printLine(`  To fix it: ${problem.remedy}.`);
  }
  if (from > 0)
    printLine(`Replay began at the snapshot at offset ${from}, because a segment below it cannot be read.`);
  printLine(
    ok
      ? `OK: ${offset - from} events replayed, and every hash, signature, snapshot and projection holds.`
      : `FAILED: ${count(problems.length, 'problem')}. Nothing was changed.`,
  );
}

export function printChains(chains: CheckReport['chains']): void {
  if (Object.keys(chains).length === 0) return;
  printTable([
    ['CHAIN', 'TXS', 'BATCHES', 'BLOCKS', 'FINALIZED', 'ROOT'],
    ...Object.entries(chains).map(([name, { size, batches, blocks, heads, root }]) => [
      name,
      size,
      batches,
      blocks,
      heads.crossFinalized?.number ?? '-',
      root ?? '-',
    ]),
  ]);
}

/** Bytes are base64 in JSON, and only measured in text. */
export function printEvent({ event, ...entry }: JournalEvent, json = false): void {
  const { offset, time, stream: chain, actor, continues } = entry;
  const show = (bytes: Uint8Array): string => (json ? toBase64(bytes) : `${bytes.length} bytes`);
  const pairs = Object.entries<unknown>({ ...event }).map(([name, value]) => [
    name,
    ArrayBuffer.isView(value) ? show(value as Uint8Array) : value,
  ]);
  const { type, v, ...fields } = Object.fromEntries(pairs) as typeof event;
  if (json) printJson({ offset, time, chain, actor, type, v, continues, event: fields });
  else
    printLine(
      `${offset} ${new Date(time).toISOString()} ${chain} ${actor} ${type} ${JSON.stringify(fields)}`,
    );
}

export function printRepair({
  outcome,
  found,
  offset,
  lostTail,
  endIsKnown,
  lostSegments,
  lostBodies,
  kept,
}: RepairReport): void {
  if (outcome === 'sound') return printLine(`Nothing to repair: all ${offset} events replay.`);
  for (const problem of found) printLine(`Found: ${problem}.`);
  const are = outcome === 'refused' ? 'would be' : 'are';
  if (lostTail) printTail(lostTail, are);
  for (const segment of lostSegments) {
    printLine(
      `What cannot be read of archive/${segment} ${outcome === 'refused' ? 'would be' : 'is'} given up. A good copy of that file would save it.`,
    );
    for (const { chain, start, end } of lostBodies.filter((each) => each.segment === segment))
      printLine(
        `  ${chain}: the bodies of ${span(start, end)} ${are} lost. Their indexes, ids and proofs stay.`,
      );
  }
  if (outcome === 'refused')
    return printLine(
      'Nothing was changed. Restore a backup that has more, or run this again with --accept-loss.',
    );
  const lossless = !lostTail && lostSegments.length === 0;
  printLine(
    `Repaired${lossless ? (endIsKnown ? ', and nothing was lost' : ', with no loss found') : ''}: the journal ends at offset ${offset}. What was replaced is in ${kept}.`,
  );
  if (!endIsKnown && !lostTail)
    printLine(
      'Without high-water, a journal that was cut short looks whole. Before the node takes writes, check that this offset and its batches reach as far as what was shown: if not, it would sign a second history.',
    );
  if (lostTail)
    printLine(
      'The node now serves read-only. To sign on from here, start it once with `pawl serve --accept-fork`.',
    );
}

function printTail({ first, last, chains, segments }: LostTail, are: string): void {
  printLine(
    last === null
      ? `Any events from offset ${first} on ${are} lost. Without the high-water file, it is not known if there were any.`
      : `The acknowledged events from offset ${first} to ${last} ${are} lost.`,
  );
  for (const lost of chains)
    printLine(
      `  ${lost.chain}: ${describeLoss(lost, are)}. Batch ${lost.nextBatch} and block ${lost.nextBlock} come next.`,
    );
  for (const segment of segments) printLine(`  A good copy of archive/${segment} would save more.`);
}

function describeLoss({ start, end, exact }: LostTxs, are: string): string {
  if (exact) return end > start ? `${span(start, end)} ${are} lost` : `no transactions ${are} lost`;
  const known = end > start ? `at least ${span(start, end)}` : 'no trace of any is left';
  return `all transactions from index ${start} on ${are} lost (${known})`;
}

export function printReexecution(chain: string, report: ReexecuteReport): void {
  const { ok, app, executed, takenFromJournal, copiedBlocks, otherVersions, differences } = report;
  printLine(
    `${chain}: ran ${count(executed, 'transaction')} under ${nameOf(app)}, and took ${count(takenFromJournal, 'receipt')} from the journal.`,
  );
  if (copiedBlocks > 0)
    printLine(`It could not run ${count(copiedBlocks, 'block')} that a mirror without an app copied.`);
  for (const other of otherVersions) {
    const blocks =
      other.end - other.start === 1 ? `Block ${other.start}` : `Blocks ${other.start} to ${other.end - 1}`;
    printLine(`${blocks} ran under ${other.app ? `another version, ${nameOf(other.app)}` : 'no app'}.`);
  }
  differences.forEach(printDifference);
  printLine(
    ok
      ? `OK: ${nameOf(app)} gives the same results${differences.length > 0 ? ' in its own blocks' : ''}.`
      : `FAILED: ${differences.length > 0 ? 'the results differ' : 'no block could be run. Mirror the chain with its app'}.`,
  );
}

function printDifference({ block, index, ranUnder, stored, now, undecided }: Difference): void {
  printLine(
    `${index === null ? 'The setup' : `Transaction ${index}`} in block ${block}, which ran under ${nameOf(ranUnder)}, differs:`,
  );
  printLine(`  stored: ${JSON.stringify(stored)}`);
  printLine(`  now:    ${undecided === undefined ? JSON.stringify(now) : `undecided, since ${undecided}`}`);
}

function nameOf({ name, version }: ReexecuteReport['app']): string {
  return `${name} version ${version}`;
}

function span(start: number, end: number): string {
  return `the ${count(end - start, 'transaction')} from index ${start} to ${end - 1}`;
}

function count(amount: number, noun: string): string {
  return `${amount} ${noun}${amount === 1 ? '' : 's'}`;
}
