/** Stored data is not what was written. Trying again cannot help, so nothing does. */
export class DamageError extends Error {
  override readonly name = 'DamageError';

  constructor(
    readonly problem: string,
    readonly remedy: string = REPAIR,
    options?: ErrorOptions,
  ) {
    super(`${problem}. ${remedy}.`, options);
  }
}

/** The data directory cannot be used as asked, though nothing in it is damaged. */
export class DirectoryError extends Error {
  override readonly name = 'DirectoryError';
}

/** A newer release wrote this. It is not damage, so no repair may touch it. */
export class NewerDataError extends DirectoryError {
  constructor(what: string) {
    super(`${what}, so a newer release of Pawl wrote it. Upgrade Pawl.`);
  }
}

/** A write or sync failed, so what is on disk is unknown until the journal is opened again. */
export class CommitError extends Error {
  override readonly name = 'CommitError';

  constructor(cause: unknown) {
    super(
      `The journal could not be written: ${rootMessage(cause)}. Nothing unwritten was acknowledged. ` +
        'Fix the disk, then start again.',
      { cause },
    );
  }
}

/** An archive file cannot give what was asked of it. That fails the read alone: the file may be on its way back. */
export class SegmentError extends Error {
  override readonly name = 'SegmentError';
  readonly problem: string;
  readonly remedy: string;

  constructor(
    readonly segment: string,
    readonly reason: keyof typeof SEGMENT_REMEDIES,
    readonly detail?: string,
    remedy: string = SEGMENT_REMEDIES[reason],
  ) {
    const problem = `archive/${segment} is ${reason}${detail ? `: ${detail}` : ''}`;
    super(`${problem}. ${remedy}.`);
    this.problem = problem;
    this.remedy = remedy;
  }

  /** The object store failed, so a later try may succeed. */
  get isStoreAtFault(): boolean {
    return this.reason === 'unreachable' || this.reason === 'badly stored';
  }
}

const SEGMENT_REMEDIES = {
  missing: 'Put it back from cold storage',
  damaged: 'Replace it with a good copy, or run `pawl replay --repair` on the data directory',
  /** It was uploaded, and no object store is configured. */
  'in an object store': 'Use a config with that objectStore',
  unreachable: 'Try again when the object store works',
  'badly stored': 'Put a good copy of that object there, or of the file in archive/',
  /** An operator has accepted that it is missing, damaged or badly stored. */
  lost: 'If a good copy turns up, put it there and remove its .lost file',
};

const REPAIR = 'Restore a backup, or run `pawl replay --repair` on the data directory';

/** The message of the innermost cause, which is the one that names the file and the errno. */
export function rootMessage(error: unknown): string {
  const { cause, message } = Object(error) as Partial<Error>;
  return cause === undefined ? (message ?? String(error)) : rootMessage(cause);
}

/** As Node and as RocksDB word it. */
const DENIED = /permission denied|operation not permitted|read-only file system/i;

/** Adds the remedy, if the system refused this process a file of the data directory. Any other error stays as it is. */
export function explainDenial(error: unknown, directory: string): unknown {
  const isExplained = !(error instanceof Error) || !['Error', 'CommitError'].includes(error.name);
  if (isExplained || !DENIED.test(rootMessage(error))) return error;
  return new DirectoryError(
    `Pawl may not read or write in the data directory ${directory}: ${rootMessage(error)}. ` +
      'Run it as the user who owns that directory, or give this user all of it with `chown -R`, on a disk that is mounted to write.',
    { cause: error },
  );
}

/** Null in place of the error for data that is not what was written. */
export async function unlessDamaged<T>(operation: Promise<T>): Promise<T | null> {
  try {
    return await operation;
  } catch (error) {
    if (error instanceof DamageError || error instanceof SegmentError) return null;
    throw error;
  }
}
