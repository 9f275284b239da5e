import {
  configHash,
  extendChainHash,
  hashAt,
  merkleRoot,
  mustHold,
  sha256,
  verifyBlock,
  ZERO_HASH,
} from '@pawl/protocol';
import type { Audited } from '../definition';
import { mustBeSequenced, mustHaveChainHash } from '../sequencer/audit';
import { readIds } from '../sequencer/projection';
import { readContents } from './contents';
import type { BlockProducerEvent, BlockSealed } from './events';
import { blockProducer } from './model';
import { diffJson } from './parts';
import { receiptOf } from './results';

export function auditBlockEvent(event: BlockProducerEvent, audited: Audited): void {
  const { latest, pending } = audited.before.of(blockProducer, audited.chain);
  switch (event.type) {
    case 'BlockOpened': {
      const expected = event.newConfig ? configHash(event.newConfig) : latest?.configHash;
      return mustHold(event.configHash === expected, `block ${event.number} has the hash of another config`);
    }
    case 'BlockCopied':
      return mustHold(
        event.newLimits !== null || event.configHash === latest?.configHash,
        `block ${event.number} lacks the limits of its config`,
      );
    case 'TxsExecuted':
      return mustBeSequenced(event.end, audited);
    case 'BlockSealed': {
      const { block } = event;
      verifyBlock(block, audited.verifier(), latest ?? undefined);
      const opened = pending?.timestamp === block.timestamp && pending.configHash === block.configHash;
      return mustHold(opened, `block ${block.number} is not the block that was opened`);
    }
  }
}

export async function auditContents({ block, sources }: BlockSealed, audited: Audited): Promise<void> {
  const { view, chain, before } = audited;
  const name = `block ${block.number}`;
  const { results, consumed, diff } = await readContents(audited, block);
  const receiptsRoot = merkleRoot(results.map(({ receiptJson }) => receiptJson));
  mustHold(block.receiptsRoot === receiptsRoot, `the receipts of ${name} do not match its receiptsRoot`);
  const parentState = before.of(blockProducer, chain).latest?.stateHash ?? ZERO_HASH;
  const stateHash = extendChainHash(parentState, sha256(diffJson(diff)));
  mustHold(block.stateHash === stateHash, `the writes of ${name} do not match its stateHash`);
  await mustHaveChainHash(name, block, audited);
  const ids = await readIds(view, chain, block.start, block.start + results.length);
  const ownReceipts = results.every((result, i) => receiptOf(result).id === hashAt(ids, i));
  mustHold(ownReceipts, `${name} has a receipt of another transaction`);
  mustHold(names(sources) === names(consumed), `${name} lists other sources than its receipts consumed`);
}

function names(blocks: BlockSealed['sources']): string {
  return [...new Set(blocks.map(({ chain, block }) => `${chain}/${block}`))].join();
}
