import type { Node } from '@pawl/node';
import { PawlError } from '@pawl/protocol';

/** How long a read waits for its node to catch up, before its client is sent to another. */
const CATCH_UP_MS = 2000;

export function untilDurable({ log, clock }: Pick<Node, 'log' | 'clock'>, offset: number): Promise<void> {
  const { journal } = log;
  if (journal.low >= offset) return Promise.resolve();
  return new Promise((resolve, reject) => {
    const timer = clock.setTimeout(() => {
      stopListening();
      reject(new PawlError('unavailable', `this node is at offset ${journal.low}, short of ${offset}`));
    }, CATCH_UP_MS);
    const stopListening = log.subscribe(() => {
      if (journal.low < offset) return;
      clock.clearTimeout(timer);
      stopListening();
      resolve();
    });
  });
}

/** Keeps one `read` in flight, however many ask. Each caller gets the result of one that began after its call. */
export function sharedRead<T>(read: () => Promise<T>): () => Promise<T> {
  let running: Promise<unknown> = Promise.resolve();
  let next: Promise<T> | null = null;
  return () => {
    if (next) return next;
    next = running.then(() => {
      next = null;
      return read();
    });
    running = next.catch(() => undefined);
    return next;
  };
}
