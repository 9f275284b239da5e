// The anchor and the blocks before it count as final once they are stored, so none is stored on one answer.
import { emptyHeight } from '../head-tracker/empty-heights';
import type { EvmHeader } from './evm-reader';
import { TRUSTED_DEPTH } from './evm-rules';
import { withLogs } from './fetch-logs';
import { descend, firstFrom, headerAt } from './heights';
import { checkChainId, latestHeader, type Session } from './session';

/** The longest walk from a stored block down to a source. The chain is not polled meanwhile. */
const MAX_WALK = 256;
/** A walk stores a block this often, so that one which a provider's quota cuts short goes on from there. */
const STRIDE = 32;

export async function anchor(session: Session): Promise<void> {
  await checkChainId(session);
  const block = await withLogs(session, await chooseAnchor(session));
  await session.add({ kind: 'anchor', chainId: session.chainId, block });
}

async function chooseAnchor(session: Session): Promise<EvmHeader> {
  const { startBlock, confirmations } = session;
  if (startBlock === null && confirmations === null) return askAgain(session, await finalizedHeader(session));
  const latest = await latestHeader(session);
  const height = startBlock ?? Math.max(0, latest.number - (confirmations ?? 0));
  if (height > latest.number) throw new Error(`the RPC has no block ${height}`);
  if (height === latest.number) return askAgain(session, latest);
  // Here the latest block's number has chosen the height, and a parent hash does not vouch for a number.
  if (startBlock === null) await askAgain(session, latest);
  const top = await firstFrom(session, height + TRUSTED_DEPTH, latest);
  const { block, child } = await descend(session, top, height);
  // Nothing before an empty `startBlock` was asked for.
  return startBlock !== null && block.number < startBlock ? child : block;
}

async function finalizedHeader({ evm, signal }: Session): Promise<EvmHeader> {
  const advice = 'If the chain has no such tag, set confirmations';
  const header = await evm.header('finalized', signal).catch((error: Error) => {
    throw new Error(`the RPC gives no finalized block to start from: ${error.message}. ${advice}`);
  });
  if (!header) throw new Error(`the RPC has no finalized block to start from. ${advice}`);
  return header;
}

async function askAgain(session: Session, header: EvmHeader): Promise<EvmHeader> {
  const again = await headerAt(session, header.number);
  if (again instanceof Error) throw again;
  if (again.hash !== header.hash) throw new Error(`the RPC gives two hashes for block ${header.number}`);
  return header;
}

/** Stores a block from before the anchor. Parent hashes link it to a stored block, if one is near enough. */
export async function fetchSource(session: Session, height: number): Promise<void> {
  let top = await session.storedFrom(height);
  if (top.number === height) return;
  await checkChainId(session);
  if (top.number - height > MAX_WALK) top = await firstFrom(session, height + TRUSTED_DEPTH, top);
  let { block } = await descend(session, top, Math.max(height, top.number - STRIDE));
  while (block.number > height) {
    await session.add({ kind: 'source', block: await withLogs(session, block) });
    ({ block } = await descend(session, block, Math.max(height, block.number - STRIDE)));
  }
  await session.add({
    kind: 'source',
    block: block.number === height ? await withLogs(session, block) : emptyHeight(height, block),
  });
}
