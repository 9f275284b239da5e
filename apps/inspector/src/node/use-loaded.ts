// The one way in which the page reads from its node.
import { PawlError, VerificationError } from '@pawl/protocol';
import type { AnswerTo, QueryTo, QuestionName } from '@pawl/protocol';
import { use, useEffect, useEffectEvent, useRef, useState } from 'react';
import { ConnectionContext } from './overview';
import { ask, Unreachable } from './requests';

export const LIVE_MS = 1000;
const PASSING_ERRORS = ['not_yet', 'overloaded', 'unavailable'];

export interface Loaded<T> {
  /** Undefined before the first answer. */
  readonly value?: T;
  readonly error?: Error;
  /** Loads once more. */
  again(): void;
}

export interface LoadOptions<T> {
  /** Within how long after an answer to load again, or null for never. A stopped node is asked again only at once. */
  readonly againInMs?: number | ((value: T) => number | null);
  /** Shows the answer for the last key until that for the next has come, so that a list does not flicker. */
  readonly keep?: boolean;
  /** Unless this is false, it loads again after an error that may pass. */
  readonly retries?: boolean;
}

/** Loads whenever `key` changes. A null key loads nothing. `load` is given its last answer for the same key. */
export function useLoaded<T>(
  key: string | null,
  load: (last: T | undefined) => Promise<T>,
  { againInMs, keep, retries = true }: LoadOptions<T> = {},
): Loaded<T> {
  // While the node is away, only the overview keeps asking. The rest ask again once it is back.
  const { isOnline, overview } = use(ConnectionContext);
  const [loaded, setLoaded] = useState<{ key?: string; value?: T; error?: Error }>({});
  const [wishes, setWishes] = useState(0);
  const last = useRef<{ readonly key: string; readonly value: T } | null>(null);
  // One request at a time: however fast the scrubber moves, the node is asked only for where it has come to.
  const turn = useRef<Promise<void>>(Promise.resolve());

  const loadNow = useEffectEvent(load);
  const delayAfter = useEffectEvent((value: T): number | null => {
    const delayMs = typeof againInMs === 'function' ? againInMs(value) : (againInMs ?? null);
    return overview?.stopped && delayMs !== 0 ? null : delayMs;
  });
  const delayAfterError = useEffectEvent((error: unknown): number | null => {
    if (typeof againInMs === 'number') return againInMs;
    const mayPass =
      error instanceof PawlError ? PASSING_ERRORS.includes(error.code) : error instanceof Unreachable;
    return retries && mayPass ? LIVE_MS : null;
  });

  useEffect(() => {
    // The node that comes back may have another journal.
    if (!isOnline) last.current = null;
    if (key === null || !isOnline) return;
    const asked = key;
    let isWanted = true;
    let timer: number | undefined;

    async function run(): Promise<void> {
      if (!isWanted) return;
      let delayMs: number | null;
      try {
        const value = await loadNow(last.current?.key === asked ? last.current.value : undefined);
        last.current = { key: asked, value };
        setLoaded({ key: asked, value });
        delayMs = delayAfter(value);
      } catch (error) {
        if (isWanted)
          setLoaded((old) => ({ ...(old.key === asked && old), key: asked, error: error as Error }));
        delayMs = delayAfterError(error);
      }
      // All that is live asks on the same beat, so that the page is drawn once for all the answers.
      if (isWanted && delayMs !== null)
        timer = window.setTimeout(queueWhenSeen, delayMs && delayMs - (performance.now() % delayMs));
    }
    const queue = (): void => void (turn.current = turn.current.then(run));
    // A hidden tab draws no frames, so it asks for nothing.
    const queueWhenSeen = (): void => void requestAnimationFrame(queue);

    queue();
    return () => {
      isWanted = false;
      clearTimeout(timer);
    };
  }, [key, isOnline, wishes]);

  const { value } = loaded;
  // The page says once why the node is away, and a request that it cut short may give another cause.
  const error = isOnline || loaded.error instanceof VerificationError ? loaded.error : undefined;
  const again = (): void => setWishes((count) => count + 1);
  if (loaded.key === key) return { value, error, again };
  return { value: keep && key !== null ? value : undefined, again };
}

/** A null query asks nothing. */
export function useAnswer<Name extends QuestionName>(
  name: Name,
  query: QueryTo<Name> | null,
  options?: LoadOptions<AnswerTo<Name>>,
): Loaded<AnswerTo<Name>> {
  return useLoaded(query && name + JSON.stringify(query), () => ask(name, query as QueryTo<Name>), options);
}

export const LIVE = { againInMs: LIVE_MS };
