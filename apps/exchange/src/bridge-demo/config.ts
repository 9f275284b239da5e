import { join } from 'node:path';
import type { ConfigInput } from 'pawl';
import { DEPOSITED } from '../bridge';
import type { Bridge } from './ethereum';

/** Often enough for an EVM node on this machine. */
const POLL_MS = 100;

/** The exchange with a bridge for its base asset. The node reads its posting key from SETTLEMENT_KEY. */
export function bridgedConfig(
  root: string,
  l1: { rpc: string; chainId: number },
  { address, settlement }: Bridge,
): ConfigInput {
  const sources = join(root, 'apps/exchange/src');
  return {
    chains: {
      main: {
        app: join(sources, 'app.ts'),
        params: { bridge: { chain: 'l1', address } },
        inbox: [
          { chain: 'l1', address, topic: DEPOSITED },
          { chain: 'bank', topic: 'deposit' },
        ],
        block: { timeMs: 250 },
        stateRoots: { everyMs: 250 },
        settlement: {
          kind: 'evm',
          ...l1,
          contract: settlement,
          keyEnv: 'SETTLEMENT_KEY',
          pollMs: POLL_MS,
          intervalMs: POLL_MS,
        },
      },
      bank: {
        app: join(sources, 'bank.ts'),
        inbox: [{ chain: 'main', topic: 'withdrawal' }],
        block: { timeMs: 50 },
      },
    },
    follow: { l1: { ...l1, startBlock: 0, pollMs: POLL_MS } },
  };
}
