import { entryHashes, type Consumed } from '@pawl/protocol';
import type { StateWrite, StoredResult } from './results';

/** Consecutive results of one block. */
export interface Part {
  readonly results: readonly StoredResult[];
  /** Oldest first, if a key comes twice. */
  readonly diff: Iterable<StateWrite>;
  readonly consumed: readonly Consumed[];
}

interface Member {
  readonly key: string;
  /** The key and its value, as they stand in a diff. */
  readonly json: string;
}

/** A part with the slow part of sealing done. */
export interface HashedPart {
  /** The leaf hash of each receipt, packed. */
  readonly leaves: Uint8Array;
  /** In order of key. */
  readonly members: readonly Member[];
  readonly consumed: readonly Consumed[];
}

export function hashPart({ results, diff, consumed }: Part): HashedPart {
  const leaves = entryHashes(results.map(({ receiptJson }) => receiptJson));
  return { leaves, members: membersOf(diff), consumed };
}

export function diffJson(diff: Part['diff']): string {
  return joinMembers([membersOf(diff)]);
}

/** The diff of consecutive parts. It is canonical: values are stored so, and `<` is RFC 8785's order. */
export function joinMembers(parts: readonly (readonly Member[])[]): string {
  const all: Member[] = [];
  for (const members of parts) for (const member of members) all.push(member);
  // The sort is stable, so a key's last value comes last. It is quick on pieces that are in order already.
  all.sort(byKey);
  const kept = all.filter(({ key }, i) => key !== all[i + 1]?.key);
  return `{${kept.map(({ json }) => json).join()}}`;
}

function membersOf(diff: Part['diff']): Member[] {
  const members: Member[] = [];
  for (const [key, value] of diff) members.push({ key, json: `${JSON.stringify(key)}:${value}` });
  return members.sort(byKey);
}

function byKey(a: Member, b: Member): number {
  return a.key < b.key ? -1 : Number(a.key !== b.key);
}
