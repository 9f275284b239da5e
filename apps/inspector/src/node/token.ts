import { replaceWith } from '../routing/navigation';
import { linkTo } from '../routing/views';

const KEY = 'pawl.token';

/** The bearer token lasts as long as the tab, and is never part of a link that the page makes. */
export function token(): string | undefined {
  return sessionStorage.getItem(KEY) ?? undefined;
}

export function setToken(value: string): void {
  sessionStorage.setItem(KEY, value);
}

/** `pawl inspect` prints a link that ends in `#token=…`. */
export function takeTokenFromLink(): void {
  const [, value] = /^#token=([\w-]+)$/.exec(location.hash) ?? [];
  if (value === undefined) return;
  setToken(value);
  replaceWith(linkTo('system'));
}
