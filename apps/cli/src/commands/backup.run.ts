import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { open, readFile, rename, rm } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { connect } from '@pawl/client';
import { syncDirectory, verifyBackup } from '@pawl/recovery';
import { asUsage, EXIT_FAILED, UsageError } from '../failure';
import { notice, printLine } from '../output';
import { reach } from '../reach';
import type { BackupFlags } from './backup';
import { withProgress } from './replay.run';

type Sink = (chunk: Uint8Array) => Promise<unknown>;

export async function backup(given: string | undefined, flags: BackupFlags): Promise<void> {
  const file = given === '-' ? undefined : given;
  if (file === undefined && process.stdout.isTTY)
    throw new UsageError('Name a file for the backup, or redirect stdout');
  if (file !== undefined && existsSync(file))
    throw new UsageError(`${file} exists, and a backup replaces nothing`);
  const adminToken = await adminTokenOf(flags);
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

async function adminTokenOf({ data }: BackupFlags): Promise<string> {
  const given = process.env.PAWL_ADMIN_TOKEN?.trim() || process.env.PAWL_TOKEN?.trim();
  const hint = "A backup needs the admin token. Set PAWL_ADMIN_TOKEN, or pass the node's --data";
  return given || (await asUsage(hint, () => readFile(join(data, 'admin.token'), 'utf8'))).trim();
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
    if ((error as { code?: string }).code === 'unauthorized')
      throw new Error(
        "A backup needs the admin token. Set PAWL_ADMIN_TOKEN, or unset PAWL_TOKEN and pass the node's --data",
        { cause: error },
      );
    if (began && (error as Error).name === 'PawlError')
      notice("The backup was cut short. The node's log says why.");
    throw error;
  }
}

async function toStdout(chunk: Uint8Array): Promise<void> {
  if (!process.stdout.write(chunk)) await once(process.stdout, 'drain');
}

/** The name appears only once the whole backup is checked and on disk. */
async function intoFile<T>(path: string, fill: (write: Sink) => Promise<T>): Promise<T> {
  const partial = `${path}.partial`;
  const file = await asUsage(`cannot write ${path}`, () => open(partial, 'w', 0o600));
  try {
    const result = await fill((chunk) => file.writeFile(chunk));
    await file.sync();
    await rename(partial, path);
    await syncDirectory(dirname(path));
    return result;
  } finally {
    await file.close();
    await rm(partial, { force: true });
  }
}
