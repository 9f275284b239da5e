import { connect } from '@pawl/client';
import { printable } from '@pawl/protocol';
import { printInTurn } from '../output';
import { reach } from '../reach';
import type { ReceiptsFlags } from './receipts';

export async function receipts(flags: ReceiptsFlags): Promise<void> {
  const chain = connect(await reach(flags));
  const { size } = await chain.info();
  const range = { from: flags.from === 'now' ? size : flags.from, to: flags.untilIdle ? size : undefined };
  for await (const receipt of chain.followReceipts({ ...range, topic: flags.topic }))
    await printInTurn(`${printable(JSON.stringify(receipt))}\n`);
}
