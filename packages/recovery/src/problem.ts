import { DamageError, SegmentError } from '@pawl/journal';

/** Something that is wrong in a data directory. */
export interface Problem {
  /** `projection` and `snapshot` follow from events, so they can be made again without loss. */
  readonly kind: 'store' | 'segment' | 'event' | 'projection' | 'snapshot';
  /** The first offset that it affects, where that can be known. */
  readonly offset: number | null;
  readonly chain: string | null;
  readonly problem: string;
  readonly remedy: string;
}

/** Told how far a long task has come. `total` is undefined where it is not known. */
export type OnProgress = (done: number, total: number | undefined, label: string) => void;

export const REBUILD = 'Run `pawl replay --rebuild`';
export const REPAIR = 'Restore a backup, or run `pawl replay --repair`';

/** Anything but damage is thrown again. An object store that does not answer is no damage. */
export function problemOf(error: unknown, offset: number | null, chain: string | null = null): Problem {
  if (!(error instanceof DamageError || error instanceof SegmentError)) throw error;
  if (error instanceof SegmentError && error.reason === 'unreachable') throw error;
  const kind = error instanceof SegmentError ? 'segment' : 'store';
  return { kind, offset, chain, problem: error.problem, remedy: error.remedy };
}

/** With a command that can be pasted as it is. */
export function forDirectory(problem: Problem, data: string): Problem {
  const quoted = /^[\w./-]+$/.test(data) ? data : `'${data.replaceAll("'", "'\\''")}'`;
  const remedy = problem.remedy
    .replace('`pawl replay ', () => `\`pawl replay --data ${quoted} `)
    .replace(/` on (it|the data directory)/, '`');
  return { ...problem, remedy };
}
