import { rename, writeFile } from 'node:fs/promises';
import { audit, type AuditReport, type Gap, type TrustOptions } from '@pawl/client';
import { asUsage, EXIT_INCOMPLETE, UsageError } from '../failure';
import { readSavedText } from '../input/saved-text';
import { printJson, printLine, printTable } from '../output';
import { startProgress } from '../progress';
import { reach } from '../reach';
import { listWitnesses, readTrust, witnessesOf } from '../trust';
import type { VerifyFlags } from './verify';
import { verifyBundleFile } from './verify.bundle';
import { verifyEvidenceFile } from './verify.evidence';
import { verifyProofFile } from './verify.proof';

export async function verify(flags: VerifyFlags): Promise<void> {
  const { proof, body, evidence, bundle } = flags;
  const { verifierKey, policy } = await readTrust(flags);
  if (verifierKey === undefined)
    throw new UsageError("give the chain's key with --key, or a --policy that has a log line for the chain");
  const trust = { verifierKey, policy };
  if (proof === undefined && body !== undefined) throw new UsageError('--body needs --proof');
  if (bundle === undefined && (flags.from ?? flags.to) !== undefined)
    throw new UsageError('--from and --to need --bundle');
  try {
    if (bundle !== undefined) return await verifyBundleFile(bundle, flags, trust);
    if (evidence !== undefined) return await verifyEvidenceFile(evidence, verifierKey, flags.json);
    await (proof === undefined ? verifyChain(flags, trust) : verifyProofFile(proof, flags, trust));
  } catch (error) {
    if (flags.json && !(error instanceof UsageError))
      printJson({ ok: false, problems: [(error as Error).message] });
    throw error;
  }
}

async function verifyChain(flags: VerifyFlags, trust: TrustOptions): Promise<void> {
  const since = flags.since === undefined ? undefined : await readSavedText(flags.since);
  const connection = await reach(flags, trust);
  const progress = await startProgress();
  const report = await audit(connection, {
    since,
    onProgress: (checked, total) => progress.update(checked, total, `${checked} of ${total} transactions`),
  }).finally(() => progress.stop());
  if (flags.save !== undefined) await save(flags.save, report.checkpoint);

  const ok = report.unread.length === 0;
  if (!ok) process.exitCode = EXIT_INCOMPLETE;
  const witnesses = witnessesOf(report.checkpoint, trust);
  if (flags.json) return printJson({ ok, ...report, witnesses, problems: [] });
  const verdict = `${report.origin} tells one history${since ? `, which extends size ${report.since}` : ''}`;
  printLine(ok ? `ok: ${verdict}` : `incomplete: as far as it could be read, ${verdict}`);
  printTable([
    ['transactions', report.size],
    ['batches', report.batches],
    ['blocks', report.blocks],
    ['receipts', report.receipts],
    ['chain hash', report.chainHash],
    ['root', report.root],
    ['block log', describeBlockLog(report)],
    ...(witnesses ? [['witnesses', listWitnesses(witnesses)] as const] : []),
  ]);
  for (const gap of report.unread) printLine(describeGap(gap));
}

function describeGap({ kind, start, end, detail }: Gap): string {
  const what = kind === 'blocks' ? 'the receipts and diffs of blocks' : 'the bodies of transactions';
  return `could not read ${what} ${start} to ${end - 1}: ${detail}`;
}

function describeBlockLog({ blockLog }: AuditReport): string {
  return blockLog
    ? `${blockLog.size} entries, ${blockLog.stateRoots} with a state root`
    : 'not checked, since the node serves none';
}

/** Through a rename, so that a crash leaves the earlier checkpoint. */
function save(file: string, checkpoint: string): Promise<void> {
  const temporary = `${file}.${process.pid}.tmp`;
  return asUsage(`cannot write ${file}`, async () => {
    await writeFile(temporary, checkpoint, { flush: true });
    await rename(temporary, file);
  });
}
