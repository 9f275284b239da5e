import { connect } from '@pawl/client';
import { verifyBackup } from '@pawl/recovery';
import { adminTokenFor, explainWrongToken } from '../admin-token';
import { EXIT_FAILED, UsageError } from '../failure';
import { notice, printLine } from '../output';
import { reach } from '../reach';
import { intoFile, mustBeNew, toStdout, type Sink } from '../whole-file';
import type { BackupFlags } from './backup';
import { withProgress } from './replay.run';

export async function backup(given: string | undefined, flags: BackupFlags): Promise<void> {
  const file = given === '-' ? undefined : given;
  if (file === undefined && process.stdout.isTTY)
    throw new UsageError('Name a file for the backup, or redirect stdout');
  if (file !== undefined) mustBeNew(file);
  const adminToken = await adminTokenFor('A backup', flags.data);
  const source = connect({ ...(await reach(flags)), adminToken }).admin.backup();

  let bytes = 0;
  const copy = (write: Sink): ReturnType<typeof verifyBackup> =>
    withProgress((onProgress) =>
      verifyBackup(
        tee(source, (chunk) => {
          onProgress((bytes += chunk.length), undefined, `${Math.floor(bytes / 2 ** 20)} MiB saved`);
          return write(chunk);
        }),
      ),
    );
  process.exitCode = EXIT_FAILED; // For a reader of stdout that dies midway, which ends this process at once.
  const { offset, absent, stored } = await (file === undefined ? copy(toStdout) : intoFile(file, copy));
  process.exitCode = 0;

  for (const segment of absent) notice(`archive/${segment} was not on the node, and is not in the backup`);
  if (stored) notice(`The backup leaves out the archive files that are only in the object store: ${stored}`);
  const text = flags.json
    ? JSON.stringify({ ok: true, offset, bytes, absent, stored })
    : `Saved ${bytes} bytes, consistent at offset ${offset}. Keep the key apart: it is not in the backup.`;
  (file === undefined ? notice : printLine)(text);
}

async function* tee(source: AsyncIterable<Uint8Array>, write: Sink): AsyncGenerator<Uint8Array, void> {
  let began = false;
  try {
    for await (const chunk of source) {
      began = true;
      await write(chunk);
      yield chunk;
    }
  } catch (error) {
    if (began && (error as Error).name === 'PawlError')
      notice("The backup was cut short. The node's log says why.");
    throw explainWrongToken('A backup', error);
  }
}
