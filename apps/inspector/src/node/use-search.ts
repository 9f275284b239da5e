import { useLoaded, type Loaded } from './use-loaded';

/** A search of years of history would read all of it, so after this many steps it waits to be told to go on. */
const STEPS_AT_A_TIME = 24;

export interface Step<T> {
  /** All that has been found so far. */
  readonly found: T;
  readonly isDone: boolean;
  /** The step was costly, so the next one waits to be asked for. */
  readonly pauses?: boolean;
}

export interface Search<T> extends Loaded<T> {
  readonly progress: 'running' | 'paused' | 'done';
}

/** For a search that the node does a bounded step at a time. `again` goes on with one that has paused. */
export function useSearch<T>(
  key: string | null,
  step: (sofar: T | undefined) => Promise<Step<T>>,
): Search<T> {
  type Counted = Step<T> & { readonly steps: number };
  function progressOf({ isDone, pauses, steps }: Counted): Search<T>['progress'] {
    if (isDone) return 'done';
    return pauses || steps % STEPS_AT_A_TIME === 0 ? 'paused' : 'running';
  }
  const { value, error, again } = useLoaded<Counted>(
    key,
    async (last) => ({ ...(await step(last?.found)), steps: (last?.steps ?? 0) + 1 }),
    { againInMs: (counted) => (progressOf(counted) === 'running' ? 0 : null) },
  );
  return { value: value?.found, error, again, progress: value ? progressOf(value) : 'running' };
}
