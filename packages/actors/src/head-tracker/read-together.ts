import { DamageError } from '@pawl/runtime';

/** As `Promise.all`, but a read that merely failed never hides another that found damage. */
export async function readTogether<const Reads extends readonly unknown[]>(
  reads: Reads,
): Promise<{ -readonly [I in keyof Reads]: Awaited<Reads[I]> }> {
  for (const outcome of await Promise.allSettled(reads))
    if (outcome.status === 'rejected' && outcome.reason instanceof DamageError) throw outcome.reason;
  return Promise.all(reads);
}
