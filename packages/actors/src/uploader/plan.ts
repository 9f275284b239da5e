import type { LocalFile } from './local-files';

/** After this many files the uploader looks at the disk again, which keeps its status fresh. */
const ROUND_FILES = 16;

export interface Job {
  readonly file: LocalFile;
  /** It is older than the newest `localBytes` of files, so it goes once it is stored. */
  readonly isSurplus: boolean;
}

export interface Rules {
  readonly localBytes: number;
  /** Only a leader records uploads. */
  readonly mayUpload: boolean;
  /** Whether a read has found the file's object missing or changed. */
  isFaulty(file: LocalFile): boolean;
}

/** The next files to deal with, oldest first. It begins above offset `after`, so a file that fails holds up no other. */
export function planRound(files: readonly LocalFile[], rules: Rules, after: number): Job[] {
  let bytes = files.reduce((sum, { size }) => sum + size, 0);
  const jobs: Job[] = [];
  for (const file of files.toSorted((a, b) => a.segment.last - b.segment.last)) {
    const isSurplus = bytes > rules.localBytes;
    bytes -= file.size;
    if (file.isUploaded ? isSurplus || rules.isFaulty(file) : rules.mayUpload) jobs.push({ file, isSurplus });
  }
  const later = jobs.filter(({ file }) => file.segment.last > after);
  return (later.length > 0 ? later : jobs).slice(0, ROUND_FILES);
}
