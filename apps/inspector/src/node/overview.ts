import type { ChainOverview, Overview } from '@pawl/protocol';
import { createContext, use } from 'react';

export interface Connection {
  /** The last that the node gave. */
  readonly overview: Overview | null;
  readonly isOnline: boolean;
  /** Asks for the overview now. */
  refresh(): void;
}

export const ConnectionContext = createContext<Connection>({
  overview: null,
  isOnline: true,
  refresh: () => undefined,
});

/** For the views, which are not shown before the node has answered. */
export function useOverview(): Overview {
  return use(ConnectionContext).overview as Overview;
}

/** The chain to show where an address names none. A stopped node lists its chains by name, so `main` may not be first. */
export function defaultAmong(chains: readonly ChainOverview[]): ChainOverview | undefined {
  return chains.find(({ name }) => name === 'main') ?? chains[0];
}
