// The app's process writes only a timer's record. To move a timer in the queue one must know where it was, and
// reading that for a whole run at once spares each transaction a trip to storage.
import type { StateStorage } from '../block-producer/app-port';
import { DELETED, formatWrites, parseWrites, type StateWrite } from '../block-producer/results';
import { QUEUED, queueKeyOf, TIMER_PREFIX, type StoredTimer } from './keys';

const KEYS_PER_READ = 256;
/** How the key of a timer's record begins among a line's fields. */
const TIMER_FIELD = `\t${JSON.stringify(TIMER_PREFIX).slice(0, -1)}`;

type Storage = Pick<StateStorage, 'getMany'>;

/** A setup hook's writes, with what its timers change in the queue. */
export async function setupWithQueue(writes: Uint8Array, storage: Storage): Promise<Uint8Array> {
  const [moves = []] = await queueMoves([parseWrites(writes)], [], storage);
  return Buffer.concat([writes, Buffer.from(formatWrites(moves))]);
}

/** The same for each of a run's results. Storage must hold all that came before them, except `setupWrites`. */
export async function resultsWithQueue(
  results: Uint8Array,
  setupWrites: Uint8Array | null,
  storage: Storage,
): Promise<Uint8Array> {
  const bytes = Buffer.from(results.buffer, results.byteOffset, results.length);
  if (!bytes.includes(TIMER_FIELD)) return results;
  const lines = bytes.toString().split('\n');
  const moves = await queueMoves(
    lines.map(timerWritesIn),
    setupWrites ? parseWrites(setupWrites) : [],
    storage,
  );
  return Buffer.from(lines.map((line, at) => line + formatWrites(moves[at] ?? [])).join('\n'));
}

function timerWritesIn(line: string): StateWrite[] {
  if (!line.includes(TIMER_FIELD)) return [];
  const afterReason = line.indexOf('\t', line.indexOf('\t') + 1);
  return afterReason < 0 ? [] : parseWrites(Buffer.from(line.slice(afterReason)));
}

async function queueMoves(
  steps: readonly (readonly StateWrite[])[],
  unstored: readonly StateWrite[],
  storage: Storage,
): Promise<StateWrite[][]> {
  const timerSteps = steps.map((writes) => writes.filter(isOfTimer));
  /** By a timer's record, its key in the queue, or null if it is not set. */
  const places = new Map(unstored.filter(isOfTimer).map(([key, json]) => [key, placeOf(key, json)]));
  const unknown = [...new Set(timerSteps.flat().map(([key]) => key))].filter((key) => !places.has(key));
  for (let at = 0; at < unknown.length; at += KEYS_PER_READ) {
    const keys = unknown.slice(at, at + KEYS_PER_READ);
    const values = await storage.getMany(keys);
    keys.forEach((key, i) => places.set(key, placeOf(key, values[i] as string)));
  }
  return timerSteps.map((writes) =>
    writes.flatMap(([key, json]) => {
      const [from, to] = [places.get(key), placeOf(key, json)];
      places.set(key, to);
      const moves: StateWrite[] = from && from !== to ? [[from, DELETED]] : [];
      return to ? [...moves, [to, QUEUED] as const] : moves;
    }),
  );
}

const isOfTimer = ([key]: StateWrite): boolean => key.startsWith(TIMER_PREFIX);

/** A timer's key in the queue, from its record. */
export function placeOf(recordKey: string, json: string): string | null {
  if (json === DELETED) return null;
  const { at, setting } = JSON.parse(json) as StoredTimer;
  return queueKeyOf({ at, setting, key: recordKey.slice(TIMER_PREFIX.length) });
}
