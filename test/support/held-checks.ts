import { inProcessRunner } from '@pawl/app-host';
import type { Adapters } from '@pawl/node';
import { eventually } from './eventually';

export interface HeldCheck {
  /** Gives these verdicts, or else accepts every body. */
  answer(reasons?: (string | null)[]): void;
  fail(error: Error): void;
}

export interface HeldChecks {
  readonly startRunner: NonNullable<Adapters['startRunner']>;
  /** The bodies of each call so far. */
  readonly calls: string[][];
  /** Waits for the call that this body holds back. */
  held(body: string): Promise<HeldCheck>;
}

/** An app whose `check` accepts everything at once, but leaves a call to the test if a body starts with "slow". */
export function heldChecks(): HeldChecks {
  const calls: string[][] = [];
  const held = new Map<string, HeldCheck>();

  function check(bodies: readonly Uint8Array[]): Promise<(string | null)[]> {
    const texts = bodies.map((body) => Buffer.from(body).toString());
    calls.push(texts);
    return new Promise((resolve, fail) => {
      const answer: HeldCheck['answer'] = (reasons = texts.map(() => null)) => resolve(reasons);
      const slow = texts.find((text) => text.startsWith('slow'));
      if (slow === undefined) answer();
      else held.set(slow, { answer, fail });
    });
  }

  const app = { name: 'held', version: '1', execute: () => null };
  return {
    startRunner: async (options) => ({ ...inProcessRunner(app, options.storage, options), check }),
    calls,
    async held(body) {
      await eventually(() => expect([...held.keys()]).toContain(body));
      return held.get(body) as HeldCheck;
    },
  };
}
