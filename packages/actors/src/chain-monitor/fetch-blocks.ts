import type { EvmBlock } from '../head-tracker/events';
import type { EvmHeader } from './evm-reader';
import { requireHeader, type Session } from './session';

/** Nodes serve a header a moment before its receipts, and a balancer may pass the next request to another node. */
const LOG_ATTEMPTS = 3;

/** Logs are asked for by the block's hash, so that they cannot be those of another fork. */
export async function withLogs(
  { evm, signal }: Session,
  { hasLogs, ...header }: EvmHeader,
): Promise<EvmBlock> {
  for (let attempt = 1; ; attempt++) {
    const logs = await evm.logs(header.hash, signal);
    if (logs && (logs.length > 0 || !hasLogs)) return { ...header, logs };
    if (attempt < LOG_ATTEMPTS) continue;
    throw new Error(
      logs
        ? `the RPC gave no logs for block ${header.number}, whose bloom filter says that it has some`
        : `the RPC does not have the logs of block ${header.number}`,
    );
  }
}

/** The blocks from `first` to `last` in order, with up to `window` of them on their way at once. */
export async function* fetchBlocks(
  session: Session,
  first: number,
  last: number,
  latest: EvmHeader,
  window: number,
): AsyncGenerator<EvmBlock, void> {
  const fetchBlock = async (number: number): Promise<EvmBlock> =>
    withLogs(session, number === latest.number ? latest : await requireHeader(session, number));
  const inFlight: Promise<EvmBlock>[] = [];
  for (let next = first; ;) {
    while (next <= last && inFlight.length < window) {
      const block = fetchBlock(next++);
      block.catch(() => undefined); // It is thrown in its turn, unless an earlier failure comes first.
      inFlight.push(block);
    }
    const block = inFlight.shift();
    if (!block) return;
    yield await block;
  }
}
