import type { Chain } from '@pawl/client';
import type { ChainOverview } from '@pawl/protocol';
import { useSyncExternalStore } from 'react';
import { clientOf } from '../node/requests';
import { useLoaded, type Loaded, type LoadOptions } from '../node/use-loaded';

const itemOf = (chain: string): string => `pawl.verifierKey.${chain}`;

/** The browser keeps it, for all tabs. An empty one gives way to the node's own. */
export function setOwnKey(chain: string, key: string): void {
  if (key) localStorage.setItem(itemOf(chain), key);
  else localStorage.removeItem(itemOf(chain));
  // The browser tells only the other tabs.
  window.dispatchEvent(new StorageEvent('storage'));
}

function subscribe(onChange: () => void): () => void {
  window.addEventListener('storage', onChange);
  return () => window.removeEventListener('storage', onChange);
}

export interface TrustedKey {
  readonly key: string;
  /** The reader has pasted it. */
  readonly isOwn: boolean;
}

export function useTrustedKey({ name, verifierKey }: ChainOverview): TrustedKey {
  const own = useSyncExternalStore(subscribe, () => localStorage.getItem(itemOf(name)));
  return { key: own ?? verifierKey ?? '', isOwn: own !== null };
}

/** Reads through a client that verifies against the trusted key. With another key, it reads again. */
export function useVerified<T>(
  chain: ChainOverview,
  what: string | null,
  read: (client: Chain, key: string) => Promise<T>,
  options?: Pick<LoadOptions<T>, 'againInMs'>,
): Loaded<T> {
  const { key } = useTrustedKey(chain);
  return useLoaded(
    what && JSON.stringify([chain.name, key, what]),
    async () => read(clientOf(chain.name, key), key),
    options,
  );
}
