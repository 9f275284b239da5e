import type { Progress, Submitted } from '@pawl/node';
import type { ItemError, TxState } from '@pawl/protocol';
import type { Order } from '../app';
import type { World } from '../world';
import { digest } from './formats';
import type { Shown } from './shown';

export type Result = Submitted | ItemError;

interface Tries {
  sent: number;
  refused: number;
  answered: number;
  calledNew: boolean;
}

/** What was sent to one chain, and what became of it. */
export class Submissions {
  private readonly byId = new Map<string, Tries>();

  constructor(
    private readonly world: World,
    private readonly shown: Shown,
  ) {}

  /** Call as a request is sent. It returns what checks the answer. */
  send(
    bodies: readonly string[],
    hasMempool: boolean,
  ): (results: readonly Result[], before: Progress) => void {
    const items = bodies.map((body) => {
      const id = digest(body);
      const tries = this.byId.get(id) ?? { sent: 0, refused: 0, answered: 0, calledNew: false };
      this.byId.set(id, tries);
      if (tries.sent++ > tries.answered) this.world.reach('duplicate in flight');
      return { id, body, tries, wasKnown: this.shown.indexes.has(id) };
    });
    return (results, before) => {
      for (const [i, item] of items.entries()) this.check(item, results[i] as Result, before);
      const fresh = results.flatMap((result) =>
        'error' in result || result.duplicate ? [] : [result.index],
      );
      if (!hasMempool && fresh.some((index, i) => index !== (fresh[0] ?? 0) + i))
        this.shown.fail('One order', `one request's new transactions got the indexes ${fresh.join(', ')}`);
    };
  }

  /** The final order holds nothing twice, and nothing that was never sent or always refused. Null is a system transaction. */
  holdAgainst(ids: readonly (string | null)[]): void {
    for (const [index, id] of ids.entries()) {
      if (id === null) continue;
      const { sent = 0, refused = 0 } = this.byId.get(id) ?? {};
      if (sent === refused)
        this.shown.fail('One order', `transaction ${index} was never sent, or was refused`);
      this.shown.placed(index, id);
    }
  }

  private check(
    { id, body, tries, wasKnown }: { id: string; body: string; tries: Tries; wasKnown: boolean },
    result: Result,
    before: Progress,
  ): void {
    const { world, shown } = this;
    tries.answered++;
    if ('error' in result) {
      if (result.error.code !== 'held') tries.refused++;
      world.reachIfListed(`refused: ${result.error.code}`);
      if (wasKnown) shown.fail('Exactly once', `${id} has an index, and was refused: ${result.error.detail}`);
      if (result.error.code === 'rejected' && (JSON.parse(body) as Order).op !== 'forbidden')
        shown.fail('Answers are right', `${id} was rejected: ${result.error.detail}`);
      return;
    }
    const { index, duplicate } = result;
    if (result.id !== id) shown.fail('Answers are right', `${id} was answered as ${result.id}`);
    if (result.status) shown.txState(result as TxState, before);
    else shown.placed(index, id);
    if (duplicate) world.reach('duplicate answered');
    if (duplicate ? tries.sent === 1 : tries.calledNew || wasKnown)
      shown.fail(
        'Exactly once',
        `transaction ${index} was wrongly called ${duplicate ? 'a duplicate' : 'new'}`,
      );
    tries.calledNew ||= !duplicate;
  }
}
