import { promisify } from 'node:util';
import { gzip } from 'node:zlib';
import { connect } from '@pawl/client';
import { parseRange, wrongEnd, type ExportReport } from '@pawl/protocol';
import { asUsage, EXIT_FAILED } from '../failure';
import { notice, printLine } from '../output';
import { startProgress } from '../progress';
import { reach } from '../reach';
import { pinned, readTrust, witnessesOf } from '../trust';
import { intoFile, mustBeNew, toStdout, type Sink } from '../whole-file';
import type { ExportFlags } from './export';
import { describeContents, describeProof, warnOfFutureTimes } from './export.report';

export async function exportRange(file: string, flags: ExportFlags): Promise<void> {
  const { from, to } = flags;
  const bounds = await asUsage('--from and --to', () => parseRange({ from, to }));
  if (file !== '-') mustBeNew(file);
  const options = await reach(flags, await readTrust(flags));
  const info = await connect(options).info();
  const verifierKey = options.verifierKey ?? info.verifierKey ?? undefined;
  const chain = connect(pinned(options, verifierKey));

  async function fill(write: Sink): Promise<ExportReport> {
    const progress = await startProgress();
    const onProgress = (written: number, total: number): void =>
      progress.update(written, total, `${written} of ${total} transactions`);
    return chain
      .export(file.endsWith('.gz') ? compressing(write) : write, {
        from,
        to,
        // A mirror may merely be behind.
        openEnd: !info.mirrored,
        timeoutMs: flags.timeout * 1000,
        onProgress,
      })
      .finally(() => progress.stop());
  }
  process.exitCode = EXIT_FAILED; // For a reader of stdout that dies midway, which ends this process at once.
  const report = await (file === '-' ? fill(toStdout) : intoFile(file, fill));
  process.exitCode = 0;

  const print = file === '-' ? notice : printLine;
  const witnesses = witnessesOf(report.checkpoint, options);
  const isOpen = bounds.to !== undefined && wrongEnd(report, bounds.to) !== undefined;
  if (isOpen)
    notice(
      'warning: the node has nothing that was signed at or after --to, so the export has all that is signed, and cannot prove that no more will come. ' +
        `Check it with --to ${report.end}, or export again after the chain's next transaction.`,
    );
  warnOfFutureTimes(report);
  if (flags.json) return print(JSON.stringify({ ok: true, ...report, openEnd: isOpen, witnesses }));
  print(`wrote ${file === '-' ? '' : `${file}: `}${describeContents(report)}`);
  for (const line of describeProof(report, isOpen ? { ...bounds, to: undefined } : bounds, witnesses))
    print(line);
  if (!options.verifierKey) notice(`Whoever checks it needs the chain's key: ${verifierKey}`);
}

/** A gzip file may have many members, which are read as one. */
function compressing(write: Sink): Sink {
  return async (chunk) => write(await promisify(gzip)(chunk));
}
