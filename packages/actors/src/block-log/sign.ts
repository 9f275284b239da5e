import { appendLeaves, entryHashes, fromHex, rootOf, signCheckpoint, type Signer } from '@pawl/protocol';
import { BlocksLogged, entriesOf } from './events';
import type { BlockLogState, BlockRoot } from './model';

/** Bounds one event, while the log is filled in for a chain's earlier blocks. */
const MAX_ENTRIES = 1024;

/** What the state tree tells the block log. */
export interface RootOffer {
  /** The block that may yet get a root, so that its entry must wait. `last` is whichever block was sealed last. */
  readonly reserved: number | 'last' | null;
  readonly newest: BlockRoot | null;
}

export interface SigningPorts {
  /** The block log's own. */
  readonly origin: string;
  readonly signer: Signer;
  /** The number of the first block that is not sealed and durable. */
  sealedTo(): number;
  blockHashes(start: number, end: number): Promise<string[]>;
  roots(): RootOffer;
}

/** The first block that cannot have its entry yet. */
export function loggableTo(ports: SigningPorts): number {
  const [sealedTo, { reserved, newest }] = [ports.sealedTo(), ports.roots()];
  const waiting = reserved === 'last' ? sealedTo - 1 : reserved;
  return waiting === null || waiting === newest?.block ? sealedTo : waiting;
}

export async function signNextEntries(
  { frontier, signedSize }: BlockLogState,
  ports: SigningPorts,
): Promise<BlocksLogged | null> {
  const start = frontier.size;
  const { newest } = ports.roots();
  // Only an event's last entry can have a root.
  const afterRoot = newest && newest.block >= start ? newest.block + 1 : Infinity;
  const end = Math.max(start, Math.min(loggableTo(ports), afterRoot, start + MAX_ENTRIES));
  // A mirror that takes over may have entries that lack only their checkpoint.
  if (end <= signedSize) return null;
  const stateRoot = newest && end === afterRoot ? newest.root : null;
  const blockHashes = fromHex((await ports.blockHashes(start, end)).join(''));
  const growth = appendLeaves(frontier, entryHashes(entriesOf({ blockHashes, stateRoot })));
  const head = { origin: ports.origin, size: end, root: rootOf(growth.frontier) };
  return BlocksLogged.make({
    start,
    blockHashes,
    stateRoot,
    checkpoint: signCheckpoint(head, ports.signer),
    ...growth,
  });
}
