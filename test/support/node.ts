import { openDirectory, type ObjectStore } from '@pawl/journal';
import {
  createLogger,
  Node,
  parseConfig,
  type Chain,
  type ConfigInput,
  type NodeParts,
  type Adapters,
} from '@pawl/node';
import { systemClock, type Clock } from '@pawl/runtime';
import { onTestEnd, scratchDirectory } from './cleanup';
import { gate, type GatedStorage } from './gated-storage';
import { nativeSigner } from './signer';

export const TEST_SIGNER = nativeSigner(Uint8Array.from({ length: 32 }, (_, i) => i));

export interface TestNodeOptions extends Partial<Adapters> {
  readonly data?: string;
  readonly config?: ConfigInput;
  readonly clock?: Clock;
  readonly idIndex?: NodeParts['idIndex'];
  readonly treeRunner?: NodeParts['treeRunner'];
  readonly cluster?: NodeParts['cluster'];
  readonly objectStore?: ObjectStore;
}

export interface TestNode {
  readonly node: Node;
  /** The node's first chain. */
  readonly chain: Chain;
  readonly data: string;
  readonly storage: GatedStorage;
  /** Stops as a crash would: nothing more is written, and nothing is drained. */
  crash(): Promise<void>;
}

/** A node in this process, on real RocksDB, that lasts for the current test. */
export async function startTestNode(options: TestNodeOptions = {}): Promise<TestNode> {
  const {
    data = scratchDirectory(),
    config = {},
    clock = systemClock,
    idIndex,
    treeRunner,
    cluster,
    objectStore,
    ...ports
  } = options;
  const parsed = parseConfig(config);
  const storage = gate(await openDirectory(data, 'write'));
  const node = await Node.open({
    config: parsed,
    storage: { ...storage, objectStore },
    clock,
    idIndex,
    treeRunner,
    cluster,
    logger: createLogger('silent'),
  });
  const close = (): Promise<void> => (storage.release(), node.close());
  onTestEnd(close);
  await node.startActors({ signer: TEST_SIGNER, ...ports }).catch(async (error: unknown) => {
    await close();
    throw error;
  });
  const crash = (): Promise<void> => (node.log.journal.fail(new Error('crashed by a test')), close());
  return {
    node,
    // A node that is only a witness has no chain.
    get chain() {
      return node.chain(node.chainNames[0] ?? '');
    },
    data,
    storage,
    crash,
  };
}
