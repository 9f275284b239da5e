import { EMPTY_ROOT, hasReached, isCount, mustHold, PawlError, toHex } from '@pawl/protocol';
import type { Block, BlockContents, TxState, WaitLevel } from '@pawl/protocol';
import { readSignedBlock } from './blocks';
import { BLOCK_LOG, TX_LOG } from './logs';
import type { Patience } from './not-yet';
import type { Session } from './session';
import { WitnessedBlocks, WitnessedEntries } from './witnessed-entries';

/** Under a policy, holds a node's word that a transaction is safe or finalized against the witnessed checkpoints of both logs. */
export class Finality {
  readonly #session: Session;
  readonly #ids: WitnessedEntries;
  readonly #blocks: WitnessedBlocks;
  #lastBlock: (Block & BlockContents) | undefined;
  /** One check runs at a time, so that neighbours share what was read, and many callers need one connection. */
  #turn: Promise<unknown> = Promise.resolve();

  constructor(session: Session) {
    this.#session = session;
    this.#ids = new WitnessedEntries(session, TX_LOG);
    this.#blocks = new WitnessedBlocks(session);
  }

  /** Gives the state with its witnessed receipt. If the witnesses are still behind at the deadline, it is only `sealed`. */
  async confirm<State extends TxState>(id: string, state: State, patience: Patience): Promise<State> {
    if (!this.#session.policy || !hasReached(state, 'safe')) return state;
    const { index, block } = state;
    mustHold(isCount(index) && isCount(block), `the node calls ${id} ${state.status}, and names no place`);
    try {
      await this.#session.witnessed(TX_LOG).covering(index + 1, patience);
      await this.#session.witnessed(BLOCK_LOG).covering(block + 1, patience);
      const checked = this.#turn.then(() => this.#check(id, state, block, patience));
      this.#turn = checked.catch(() => undefined);
      return { ...state, id, receipt: await checked };
    } catch (error) {
      if (!(error instanceof PawlError) || error.code !== 'not_yet') throw error;
      return { ...state, status: 'sealed' };
    }
  }

  async #check(id: string, state: TxState, number: number, patience: Patience): Promise<TxState['receipt']> {
    const { index, receipt: claimed } = state;
    const witnessedId = toHex(await this.#ids.at(index, patience));
    mustHold(witnessedId === id, `the witnesses cosigned another transaction ${index} than ${id}`);

    const block = await this.#readBlock(number, Boolean(claimed), patience);
    mustHold(block.start <= index && index < block.end, `block ${number} has no transaction ${index}`);
    if (block.receiptsRoot === EMPTY_ROOT) return null;
    const receipt = block.receipts?.[index - block.start];
    mustHold(
      receipt?.index === index && receipt.id === id,
      `block ${number} has no receipt for transaction ${index}`,
    );
    return receipt;
  }

  /** The proof of one receipt would cost the node as much as all of the block's receipts do. */
  async #readBlock(number: number, receipts: boolean, patience: Patience): Promise<Block & BlockContents> {
    if (this.#lastBlock?.number === number) return this.#lastBlock;
    const block = await readSignedBlock(this.#session, number, { receipts, signal: patience.signal });
    // A node must not hide a revert by leaving the receipt out.
    if (!block.receipts && block.receiptsRoot !== EMPTY_ROOT) return this.#readBlock(number, true, patience);
    await this.#blocks.check(block, patience);
    return (this.#lastBlock = block);
  }
}

/** Only a wait for one of the levels that witnesses decide goes on waiting for them. Any other call asks once. */
export function deadlineFor(wait: WaitLevel | undefined, deadline: number): number {
  return wait === 'safe' || wait === 'finalized' ? deadline : performance.now();
}
