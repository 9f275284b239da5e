import { useEffect, useMemo, useSyncExternalStore } from 'react';
import { parseRoute, type BadRoute, type Route } from './views';

/** A reader who stays this long has stopped, and Back returns there. */
const STOP_MS = 600;
/** Browsers refuse a page that rewrites its address many times a second, so a slide does that only this often. */
const WRITE_EVERY_MS = 400;

/** Where a slide has come to, while the browser's address is behind. */
let unwritten: string | null = null;
let lastSlide = { first: '', link: '', time: 0 };

const listeners = new Set<() => void>();
const tell = (): void => listeners.forEach((listener) => listener());
const current = (): string => unwritten ?? location.hash;

window.addEventListener('hashchange', () => {
  // The event of a slide's first step may come after its second.
  if (location.hash !== lastSlide.first) unwritten = null;
  tell();
});

function writeSlide(): void {
  if (unwritten !== null) replaceWith(unwritten);
}

export function go(link: string): void {
  writeSlide();
  location.hash = link;
  tell();
}

/** Goes there in place of the present address, so that Back does not come to that again. */
export function replaceWith(link: string): void {
  unwritten = null;
  history.replaceState(null, '', link);
  tell();
}

/** For a slider or a held key. The places that are only passed through get no entry in the history. */
export function slideTo(link: string): void {
  const time = performance.now();
  const isPassing = current() === lastSlide.link && time - lastSlide.time < STOP_MS;
  lastSlide = { first: isPassing ? lastSlide.first : link, link, time };
  if (!isPassing) return go(link);
  if (unwritten === null) setTimeout(writeSlide, WRITE_EVERY_MS);
  unwritten = link;
  tell();
}

/** For an address that stands for another. */
export function Redirect({ to }: { readonly to: string }): null {
  useEffect(() => replaceWith(to), [to]);
  return null;
}

function subscribe(listener: () => void): () => void {
  listeners.add(listener);
  return () => listeners.delete(listener);
}

export function useRoute(): Route | BadRoute {
  const hash = useSyncExternalStore(subscribe, current);
  return useMemo(() => parseRoute(hash), [hash]);
}
