import { hash } from 'node:crypto';
import { canonicalJson, type StatePage, type SubmitResult, type Tx } from '@pawl/protocol';
import type { JournalEvent } from '@pawl/runtime';
import type { World } from '../world';

/** All that any member has acknowledged or stored. No member may ever contradict it. */
export class Ledger {
  readonly idAt = new Map<number, string>();
  /** The highest that any member has made durable. */
  offset = 0;
  private readonly indexOf = new Map<string, number>();
  private readonly events = new Map<number, string>();

  constructor(private readonly world: World) {}

  onAcknowledged(member: string, { index, id, duplicate }: SubmitResult): void {
    const { world } = this;
    world.note(member, `acknowledges ${index} ${id.slice(0, 8)}`);
    if (duplicate) world.reach('duplicate answered');
    if ((this.idAt.get(index) ?? id) !== id)
      world.fail('One order', `${member} acknowledged a second transaction under index ${index}`);
    if ((this.indexOf.get(id) ?? index) !== index)
      world.fail('Exactly once', `${member} gave ${id} a second index, ${index}`);
    this.idAt.set(index, id);
    this.indexOf.set(id, index);
  }

  /** A durable event can be read, so two at one offset are two histories, signed or not. */
  onDurable(member: string, { offset, time, event }: JournalEvent): void {
    const fields = Object.entries(event).filter(([, value]) => !ArrayBuffer.isView(value));
    const summary = `${event.type} ${hash('sha256', canonicalJson([time, Object.fromEntries(fields)])).slice(0, 8)}`;
    const first = this.events.get(offset);
    if (first === undefined) this.world.note(member, `event ${offset} ${summary}`);
    else if (first !== summary)
      this.world.fail('Checkable', `${member} has ${summary} at offset ${offset}, and another had ${first}`);
    this.events.set(offset, summary);
    this.offset = Math.max(this.offset, offset);
    this.world.reachIfListed(event.type);
  }

  /** Call with all of a member's state, under the counting app. */
  requireHooksOnce(member: string, entries: StatePage['entries']): void {
    const calls = new Map(entries.map(({ key, value }) => [key, value]));
    for (const key of [...this.idAt.keys()].flatMap((index) => [`timer/${index}`, `log/${index}`]))
      if (calls.get(key) !== 1)
        this.world.fail(
          'Exactly once',
          `on ${member}, ${key} reached its hook ${Number(calls.get(key) ?? 0)} times`,
        );
    this.world.reach('timers and deliveries counted');
  }

  /** Call with all of a member's transactions. */
  requireAllIn(member: string, txs: readonly Tx[]): void {
    for (const [index, id] of this.idAt)
      if (txs[index]?.id !== id)
        this.world.fail(
          'Acknowledged means durable',
          `${member} lacks transaction ${index}, which was acknowledged`,
        );
    if (new Set(txs.map(({ id }) => id)).size < txs.length)
      this.world.fail('Exactly once', `${member} has a transaction twice`);
  }
}
