import { createContext, use, useEffect, useEffectEvent, useRef, useState } from 'react';
import { searchOf, type Query } from '../route';
import { ask, type Answers } from './requests';

/** While the node is away, only the overview keeps asking. The rest ask again once it is back. */
export const Online = createContext(true);

export interface Loaded<T> {
  /** The last answer, which stays while the next is on its way. Undefined before the first. */
  readonly value?: T;
  readonly error?: Error;
  /** What was asked for. */
  readonly key?: string;
}

/** Loads whenever `key` changes, and again `everyMs` after each answer. A null key loads nothing. */
export function useLoaded<T>(key: string | null, load: () => Promise<T>, everyMs: number | null): Loaded<T> {
  const online = use(Online);
  const [loaded, setLoaded] = useState<Loaded<T>>({});
  const loadNow = useEffectEvent(load);
  // One request at a time: however fast the scrubber moves, the node is asked only for where it has come to.
  const turn = useRef<Promise<void>>(Promise.resolve());

  useEffect(() => {
    if (key === null || !online) return;
    const asked = key;
    let wanted = true;
    let timer: number | undefined;

    async function run(): Promise<void> {
      if (!wanted) return;
      try {
        setLoaded({ key: asked, value: await loadNow() });
      } catch (error) {
        if (wanted)
          setLoaded((last) => ({ ...(last.key === asked && last), key: asked, error: error as Error }));
      }
      if (wanted && everyMs !== null) timer = window.setTimeout(queueWhenSeen, everyMs);
    }
    const queue = (): void => void (turn.current = turn.current.then(run));
    // A hidden tab draws no frames, so it asks for nothing.
    const queueWhenSeen = (): void => void requestAnimationFrame(queue);

    queue();
    return () => {
      wanted = false;
      clearTimeout(timer);
    };
  }, [key, everyMs, online]);

  return key === null ? {} : loaded;
}

export function useAnswer<Name extends keyof Answers>(
  name: Name,
  query: Query | null,
  everyMs: number | null = null,
): Loaded<Answers[Name]> {
  return useLoaded(query && name + searchOf(query), () => ask(name, query ?? {}), everyMs);
}
