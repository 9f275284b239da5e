import { DamageError } from './errors';
import type { Reader } from './store';

/** Tells of damage as a read meets it: on its way up, another read's error or a `catch` could take its place. */
export function watchDamage(reader: Reader, onDamage: (error: DamageError) => void): Reader {
  function report(error: unknown): never {
    if (error instanceof DamageError) onDamage(error);
    throw error;
  }
  return {
    getMany: (keys) => reader.getMany(keys).catch(report),
    async *scan(range, options) {
      try {
        yield* reader.scan(range, options);
      } catch (error) {
        report(error);
      }
    },
  };
}
