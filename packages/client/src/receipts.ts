import { isCount, mustHold, type ParametersOf, type Receipt } from '@pawl/protocol';
import { streamEvents } from './events';
import { checkRange } from './follow';
import type { ReceiptOptions } from './options';
import type { Session } from './session';

export async function* followReceipts(session: Session, options: ReceiptOptions): AsyncGenerator<Receipt> {
  const { topic, signal } = options;
  const { from, to } = checkRange(options);
  if (from >= to) return;
  let next = from;
  const resume = (): ParametersOf<'streamReceipts'> => ({ from: next, topic });
  for await (const { name, data } of streamEvents(session, 'streamReceipts', resume, signal)) {
    if (name !== 'receipt' && name !== 'skipped') continue;
    const end = name === 'receipt' ? (data as Receipt).index + 1 : (data as { next: number }).next;
    mustHold(isCount(end) && end > next, `the node went back from receipt ${next}`);
    next = end;
    if (name === 'receipt' && next <= to) yield data as Receipt;
    if (next >= to) return;
  }
}
