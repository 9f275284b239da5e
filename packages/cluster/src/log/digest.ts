// A digest names a whole history, so that a node can tell whether its journal is a prefix of its cluster's.
import { createHash, hash } from 'node:crypto';
import * as Schema from '@effect/schema/Schema';
import { FORMAT_VERSION, SegmentError, type JournalRecord, type View } from '@pawl/journal';
import { statesAt, type Catalog, type EventLog, type States } from '@pawl/runtime';

/**
 * Version 1 is the fingerprint. Another stored format may shape its states differently, so that counts too. Raise
 * the version whenever the same events would give another hash, or members of two releases would refuse each other.
 */
const VERSION = `2.${FORMAT_VERSION}.`;
const HEX_DIGITS = 32;

/** Most states outlast many commits. */
const stateHashes = new WeakMap<object, string>();

/**
 * Hashes every actor's state, and all of the last record. The states hold the running hash of each chain's
 * transactions and its newest batch and block, each of which is chained to all before it. So equal digests mean
 * the same order, signatures and results from genesis on, and the same basis for every later decision.
 *
 * A hash chained over the records would say little more, and a node could not work it out from a snapshot.
 */
export function digestOf(states: States, last: JournalRecord | null): string {
  const digest = createHash('sha256').update(`${states.offset}\n`);
  for (const address of [...states.byAddress.keys()].sort())
    digest.update(`${address} ${stateHash(states, address)}\n`);
  if (last) digest.update(`${last.stream}\n`).update(last.payload);
  return VERSION + digest.digest('hex').slice(0, HEX_DIGITS);
}

/** For a leader, as it commits these records. They follow what is durable, and `latest` may be further still. */
export function digestWith(
  { latest, durable, catalog }: EventLog,
  records: readonly JournalRecord[],
): string {
  const last = records.at(-1) ?? null;
  if (latest.offset === last?.offset) return digestOf(latest, last);
  return digestOf(
    records.reduce((states, record) => states.apply(catalog.decode(record)), durable),
    last,
  );
}

/** False for no digest, and for one that another version of Pawl made in another way. */
export function isComparable(digest: string | null | undefined): digest is string {
  return digest?.startsWith(VERSION) === true;
}

/** The digest of a journal as it was at an earlier offset. Null if that takes an archive file which is not here. */
export async function pastDigest(view: View, catalog: Catalog, offset: number): Promise<string | null> {
  try {
    const states = await statesAt(view, catalog, offset);
    if (offset > 0) for await (const record of view.scanAll(offset - 1)) return digestOf(states, record);
    return digestOf(states, null);
  } catch (error) {
    if (error instanceof SegmentError) return null;
    throw error;
  }
}

function stateHash({ catalog, byAddress }: States, address: string): string {
  const state = byAddress.get(address) as object;
  let found = stateHashes.get(state);
  if (found === undefined) {
    // As a snapshot gives it back: a leader's own copy may have more fields, or have them in another order.
    const stored = Schema.decodeUnknownOption(catalog.model(address.replace(/^.*\//, '')).state)(state);
    found = hash('sha256', JSON.stringify(stored._tag === 'Some' ? stored.value : state, sortKeys), 'hex');
    stateHashes.set(state, found);
  }
  return found;
}

function sortKeys(_: string, value: unknown): unknown {
  if (typeof value !== 'object' || value === null || Array.isArray(value)) return value;
  return Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)));
}
