import { useMemo, useSyncExternalStore } from 'react';

export type Query = Readonly<Record<string, string | number | undefined>>;

/** All that the page shows follows from its address, `#/view/subject?query`, so any link can be shared. */
export interface Route {
  readonly view: string;
  readonly subject: string;
  readonly query: Readonly<Record<string, string | undefined>>;
}

export function searchOf(query: Query): string {
  const given = Object.entries(query).filter(([, value]) => value !== undefined && value !== '');
  const search = String(new URLSearchParams(given.map(([name, value]) => [name, String(value)])));
  return search && `?${search}`;
}

export const links = {
  system: '#/system',
  actor: (address = ''): string => `#/actors/${address}`,
  journal: (query: Query = {}): string => `#/journal${searchOf(query)}`,
  chain: (name = '', query: Query = {}): string => `#/chains/${name}${searchOf(query)}`,
};

export function go(link: string): void {
  location.hash = link;
}

/** As `go`, with no entry in the history, for what changes many times a second. */
export function slideTo(link: string): void {
  history.replaceState(null, '', link);
  window.dispatchEvent(new HashChangeEvent('hashchange'));
}

function subscribe(onChange: () => void): () => void {
  window.addEventListener('hashchange', onChange);
  return () => window.removeEventListener('hashchange', onChange);
}

export function useRoute(): Route {
  const hash = useSyncExternalStore(subscribe, () => location.hash);
  return useMemo(() => {
    const [, view = 'system', subject = '', search] = /^#\/([^/?]+)\/?([^?]*)\??(.*)$/.exec(hash) ?? [];
    return { view, subject, query: Object.fromEntries(new URLSearchParams(search)) };
  }, [hash]);
}

export function numberIn(text: string | undefined): number | undefined {
  return text !== undefined && /^\d{1,15}$/.test(text) ? Number(text) : undefined;
}
