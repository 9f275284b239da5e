import type { AppStorage } from '@pawl/actors';
import { inProcessRunner, type App } from '@pawl/app-host';
import type { ConfigInput } from '@pawl/node';
import { startTestNode, type TestNode, type TestNodeOptions } from './node';

type ChainInput = NonNullable<NonNullable<ConfigInput['chains']>[string]>;

/** Longer than any test, so that a block stays pending until something else closes it. */
export const NEVER_MS = 3_600_000;

export interface AppNodeOptions extends TestNodeOptions {
  readonly block?: ChainInput['block'];
  readonly params?: unknown;
  readonly wrapStorage?: (storage: AppStorage) => AppStorage;
}

/** A node whose chain `main` runs this app on the test's own thread. Its blocks do not close on time. */
export function startAppNode(app: App<unknown> | null, options: AppNodeOptions = {}): Promise<TestNode> {
  const { block, params = {}, wrapStorage = (storage) => storage, config, ...rest } = options;
  const main = {
    app: app && 'app.ts',
    params,
    block: { timeMs: NEVER_MS, ...block },
    ...config?.chains?.main,
  };
  return startTestNode({
    ...rest,
    config: { origin: 'example.com', ...config, chains: { ...config?.chains, main } },
    startRunner: async (runner) => inProcessRunner(app as App<unknown>, wrapStorage(runner.storage), runner),
  });
}
