import { readFile, rename, writeFile } from 'node:fs/promises';
import { audit, verifyProof, type Gap } from '@pawl/client';
import { parseVerifierKey, txId, VerificationError } from '@pawl/protocol';
import { asUsage, EXIT_INCOMPLETE, UsageError } from '../failure';
import { encodingOf } from '../input/encoding';
import { notice, printJson, printLine, printTable } from '../output';
import { startProgress } from '../progress';
import { reach } from '../reach';
import type { VerifyFlags } from './verify';

export async function verify(flags: VerifyFlags): Promise<void> {
  const { proof, body } = flags;
  await asUsage('--key', () => parseVerifierKey(flags.key));
  if ((proof === undefined) !== (body === undefined)) throw new UsageError('--proof and --body go together');
  try {
    await (proof !== undefined && body !== undefined
      ? verifyOffline(proof, body, flags)
      : verifyChain(flags));
  } catch (error) {
    if (flags.json && !(error instanceof UsageError))
      printJson({ ok: false, problems: [(error as Error).message] });
    throw error;
  }
}

async function verifyChain(flags: VerifyFlags): Promise<void> {
  const since = flags.since === undefined ? undefined : await readNote(flags.since);
  const connection = await reach(flags);
  const progress = await startProgress();
  const report = await audit(connection, {
    since,
    onProgress: (checked, total) => progress.update(checked, total, `${checked} of ${total} transactions`),
  }).finally(() => progress.stop());
  if (flags.save !== undefined) await save(flags.save, report.checkpoint);

  const ok = report.unread.length === 0;
  if (!ok) process.exitCode = EXIT_INCOMPLETE;
  if (flags.json) return printJson({ ok, ...report, problems: [] });
  const verdict = `${report.origin} tells one history${since ? `, which extends size ${report.since}` : ''}`;
  printLine(ok ? `ok: ${verdict}` : `incomplete: as far as it could be read, ${verdict}`);
  printTable([
    ['transactions', report.size],
    ['batches', report.batches],
    ['blocks', report.blocks],
    ['receipts', report.receipts],
    ['chain hash', report.chainHash],
    ['root', report.root],
  ]);
  for (const gap of report.unread) printLine(describeGap(gap));
}

function describeGap({ kind, start, end, detail }: Gap): string {
  const what = kind === 'blocks' ? 'the receipts and diffs of blocks' : 'the bodies of transactions';
  return `could not read ${what} ${start} to ${end - 1}: ${detail}`;
}

async function verifyOffline(proofFile: string, bodyFile: string, flags: VerifyFlags): Promise<void> {
  const text = await readNote(proofFile);
  const body = await asUsage(`cannot read ${bodyFile}`, () => readFile(bodyFile));
  try {
    const { origin, index, size, root } = verifyProof(text, body, flags.key);
    const id = txId(body);
    if (flags.json) printJson({ ok: true, origin, index, id, size, root, problems: [] });
    else printLine(`ok: ${id} is transaction ${index} of ${origin}, in a signed tree of size ${size}`);
  } catch (error) {
    if (error instanceof VerificationError && body.at(-1) === 0x0a)
      notice(`${bodyFile} ends in a line end, which counts as part of the body; \`pawl submit\` drops them`);
    throw error;
  }
}

/** A note holds no BOM or CR and ends in one LF, so undoing what an editor did to it cannot change its meaning. */
async function readNote(file: string): Promise<string> {
  const bytes = await asUsage(`cannot read ${file}`, () => readFile(file));
  return `${new TextDecoder(encodingOf(bytes)).decode(bytes).replaceAll('\r\n', '\n').trim()}\n`;
}

/** Through a rename, so that a crash leaves the earlier checkpoint. */
function save(file: string, checkpoint: string): Promise<void> {
  const temporary = `${file}.${process.pid}.tmp`;
  return asUsage(`cannot write ${file}`, async () => {
    await writeFile(temporary, checkpoint, { flush: true });
    await rename(temporary, file);
  });
}
