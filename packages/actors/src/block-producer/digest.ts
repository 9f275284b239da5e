import { entryHashes, type Consumed } from '@pawl/protocol';
import type { StateWrite, StoredResult } from './results';

/** Consecutive results of one block. */
export interface Stretch {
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

/** A stretch with the slow part of sealing done. */
export interface Digest {
  /** The leaf hash of each receipt, packed. */
  readonly leaves: Uint8Array;
  /** In order of key. */
  readonly members: readonly Member[];
  readonly consumed: readonly Consumed[];
}

export function digestOf({ results, diff, consumed }: Stretch): Digest {
  const leaves = entryHashes(results.map(({ receiptJson }) => receiptJson));
  return { leaves, members: membersOf(diff), consumed };
}

/** Makes the digest when it is first asked for, and then lets go of the stretch. */
export function lazyDigest(stretch: Stretch): () => Digest {
  let held: Stretch | Digest = stretch;
  return () => ('leaves' in held ? held : (held = digestOf(held)));
}

export function diffJson(diff: Stretch['diff']): string {
  return joinMembers([membersOf(diff)]);
}

/** The diff of consecutive stretches. It is canonical: values are stored so, and `<` is RFC 8785's order. */
export function joinMembers(stretches: readonly (readonly Member[])[]): string {
  const all: Member[] = [];
  for (const members of stretches) for (const member of members) all.push(member);
  // The sort is stable, so a key's last value comes last. It is quick on pieces that are in order already.
  all.sort(byKey);
  const kept = all.filter(({ key }, i) => key !== all[i + 1]?.key);
  return `{${kept.map(({ json }) => json).join()}}`;
}

function membersOf(diff: Stretch['diff']): Member[] {
  const members: Member[] = [];
  for (const [key, value] of diff) members.push({ key, json: `${JSON.stringify(key)}:${value}` });
  return members.sort(byKey);
}

function byKey(a: Member, b: Member): number {
  return a.key < b.key ? -1 : Number(a.key !== b.key);
}
