// `pawl verify --bundle`, for the file that `pawl export` writes.
import { isUtf8 } from 'node:buffer';
import { exportVerifier, type TrustOptions } from '@pawl/client';
import { MAX_EXPORT_LINE_BYTES, parseRange, VerificationError, type ExportVerifier } from '@pawl/protocol';
import { asUsage, UsageError } from '../failure';
import { openInput, type Input } from '../input/open';
import { readSavedLines } from '../input/read';
import { notice, printJson, printLine } from '../output';
import { startProgress } from '../progress';
import { witnessesOf } from '../trust';
import { describeContents, describeProof, warnOfFutureTimes } from './export.report';
import type { VerifyFlags } from './verify';

export async function verifyBundleFile(file: string, flags: VerifyFlags, trust: TrustOptions): Promise<void> {
  const bounds = await asUsage('--from and --to', () => parseRange(flags));
  const verifier = exportVerifier(trust, flags);
  const input = await openInput(file);
  await feed(verifier, input).finally(() => input.close());
  const report = verifier.finish();

  const witnesses = witnessesOf(report.checkpoint, trust);
  warnOfFutureTimes(report);
  if (flags.json) return printJson({ ok: true, ...report, witnesses, problems: [] });
  printLine(`ok: ${describeContents(report)}`);
  for (const line of describeProof(report, bounds, witnesses)) printLine(line);
  if (!bounds.from || !bounds.to)
    notice(
      'A part of an export can be a valid export too. To check that this is the range you asked for, give --from and --to.',
    );
}

async function feed(verifier: ExportVerifier, input: Input): Promise<void> {
  const progress = await startProgress();
  try {
    for await (const lines of readSavedLines(input.read(), MAX_EXPORT_LINE_BYTES)) {
      for (const { line, body } of lines) {
        if (!body) throw new VerificationError(`line ${line}: this is longer than any line of an export`);
        if (!isUtf8(body)) throw new VerificationError(`line ${line}: the text is not UTF-8`);
        verifier.add(body.toString(), line);
      }
      progress.update(input.bytesRead, input.bytes, `${Math.floor(input.bytesRead / 2 ** 20)} MiB checked`);
    }
  } catch (cause) {
    // A file that is cut or damaged has failed the check, whichever step noticed.
    throw cause instanceof UsageError ? new VerificationError(cause.message, { cause }) : cause;
  } finally {
    progress.stop();
  }
}
