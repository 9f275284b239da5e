import type { Refusal } from '@pawl/protocol';
import type { Decision } from '@pawl/runtime';
import type { SettlerEvent } from './events';
import { headsIn, moveHeads, type SettledHeads } from './heads';
import type { SettlerState } from './model';

/** The operator's word, on blocks that are sealed and batched. */
export interface SettleRequest extends Partial<SettledHeads> {
  readonly type: 'settle';
  readonly reply: (refusal: Refusal | null) => void;
}

/** Safe may be lowered, as when the operator's own settlement chain reorganises. */
export function settleByHand(state: SettlerState, request: SettleRequest): Decision<SettlerEvent> {
  const final = headsIn(state).finalized.number;
  for (const level of ['finalized', 'safe'] as const) {
    const number = request[level]?.number ?? final;
    if (number >= final) continue;
    const detail = `${level} cannot go back to block ${number}: block ${final} is finalized`;
    return { effect: () => request.reply({ code: 'conflict', detail }) };
  }
  return { events: moveHeads(state, request), effect: () => request.reply(null) };
}
