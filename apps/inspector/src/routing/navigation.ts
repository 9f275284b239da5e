import { useEffect, useMemo, useSyncExternalStore } from 'react';
import { parseRoute, type BadRoute, type Route } from './views';

/** A reader who stays this long has stopped, and Back returns there. */
const STOP_MS = 600;

let lastSlide = { hash: '', time: 0 };

export function go(link: string): void {
  location.hash = link;
}

/** Goes there in place of the present address, so that Back does not come to that again. */
export function replaceWith(link: string): void {
  history.replaceState(null, '', link);
  window.dispatchEvent(new HashChangeEvent('hashchange'));
}

/** For a slider or a held key. The places that are only passed through get no entry in the history. */
export function slideTo(link: string): void {
  const isPassing = location.hash === lastSlide.hash && performance.now() - lastSlide.time < STOP_MS;
  (isPassing ? replaceWith : go)(link);
  lastSlide = { hash: location.hash, time: performance.now() };
}

/** For an address that stands for another. */
export function Redirect({ to }: { readonly to: string }): null {
  useEffect(() => replaceWith(to), [to]);
  return null;
}

function subscribe(onChange: () => void): () => void {
  window.addEventListener('hashchange', onChange);
  return () => window.removeEventListener('hashchange', onChange);
}

export function useRoute(): Route | BadRoute {
  const hash = useSyncExternalStore(subscribe, () => location.hash);
  return useMemo(() => parseRoute(hash), [hash]);
}
