import { DamageError } from '@pawl/runtime';

/** For a row that the durable state says is there. Throw it inside the read, so that the journal hears of it. */
export function missingRow(chain: string, what: string): DamageError {
  return new DamageError(`The index of "${chain}" lacks ${what}`, 'Run `pawl replay --rebuild`');
}
