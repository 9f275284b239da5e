import type { LogPlace, Message } from './graph';

/**
 * Plays the messages of a group: each chain's in their order, and each only after its source. Returns, for each
 * chain that cannot finish, the message at which it stops: on a cycle, or behind one.
 */
export function stuckInCycle(messages: readonly Message[]): Message[] {
  // The next to play is the last.
  const unplayed = new Map<string, Message[]>();
  for (const message of messages.toReversed()) {
    const stack = unplayed.get(message.chain) ?? [];
    unplayed.set(message.chain, stack);
    stack.push(message);
  }
  const isReady = (message: Message | undefined): boolean => {
    if (!message?.source) return false;
    const next = unplayed.get(message.source.chain)?.at(-1);
    return !next || isBefore(message.source, next);
  };

  for (let played = true; played;) {
    played = false;
    for (const stack of unplayed.values()) {
      while (isReady(stack.at(-1))) {
        stack.pop();
        played = true;
      }
    }
  }
  return [...unplayed.values()].flatMap((stack) => stack.slice(-1));
}

function isBefore(a: LogPlace, b: LogPlace): boolean {
  return a.block < b.block || (a.block === b.block && a.logIndex < b.logIndex);
}
