import { open } from 'node:fs/promises';
import { restoreBackup, type OnProgress } from '@pawl/recovery';
import { asUsage, UsageError } from '../failure';
import { printJson, printLine } from '../output';
import { printChains } from './replay.report';
import { withProgress } from './replay.run';
import type { RestoreFlags } from './restore';

interface Source {
  readonly chunks: AsyncIterable<Uint8Array>;
  readonly bytes: number | undefined;
}

export async function restore(file: string | undefined, { data, json }: RestoreFlags): Promise<void> {
  const source = await sourceOf(file);
  const report = await withProgress((onProgress) =>
    restoreBackup(counted(source, onProgress), data, { onProgress }),
  );
  if (json) return printJson({ ok: true, ...report });
  printChains(report.chains);
  for (const segment of report.absent)
    printLine(`archive/${segment} is not in the backup. Copy it from cold storage.`);
  if (report.stored)
    printLine(
      `Archive files in the object store, which were not read: ${report.stored}. \`pawl replay\` checks them.`,
    );
  printLine(
    `Restored ${data} to offset ${report.offset}. It serves read-only, since more may have been signed.`,
  );
  printLine('To sign on from here, put the key back and start it once with `pawl serve --accept-fork`.');
}

async function sourceOf(file: string | undefined): Promise<Source> {
  if (file === undefined || file === '-') {
    if (process.stdin.isTTY) throw new UsageError('Name the backup to restore, or pipe it in');
    return { chunks: process.stdin, bytes: undefined };
  }
  return asUsage(`cannot read ${file}`, async () => {
    const handle = await open(file, 'r');
    const stats = await handle.stat();
    if (stats.isDirectory()) throw new Error('it is a directory');
    return {
      chunks: handle.createReadStream({ highWaterMark: 1024 * 1024 }),
      bytes: stats.size || undefined,
    };
  });
}

async function* counted({ chunks, bytes }: Source, onProgress: OnProgress): AsyncGenerator<Uint8Array, void> {
  let done = 0;
  for await (const chunk of chunks) {
    onProgress((done += chunk.length), bytes, 'restoring');
    yield chunk;
  }
}
