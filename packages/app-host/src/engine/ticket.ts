import type { Ticket } from '@pawl/actors';
import { kindOf } from '../loading/app-shape';
import { MAX_SENDER_CHARS } from '../limits';
import { checkCount } from './arguments';

/** Reads what `check` returned, for a chain with a mempool. It throws at a field that is there and wrong. */
export function ticketOf(returned: unknown): Ticket | null {
  if (typeof returned !== 'object' || returned === null) return null;
  const { sender, nonce, nextNonce, priority = 0 } = returned as Readonly<Record<string, unknown>>;
  if (typeof priority !== 'number' || !Number.isFinite(priority))
    throw new TypeError(
      `The priority that check returns must be a finite number, but is ${kindOf(priority)}`,
    );
  if (nonce === undefined && nextNonce === undefined) return { priority, turn: null };
  if (typeof sender !== 'string' || sender.length > MAX_SENDER_CHARS)
    throw new TypeError(
      `With a nonce, check must return a sender: a string of up to ${MAX_SENDER_CHARS} characters`,
    );
  return {
    priority,
    turn: {
      sender,
      nonce: checkCount('The nonce that check returns', nonce),
      nextNonce: checkCount('The nextNonce that check returns', nextNonce),
    },
  };
}
