// The formats once more, as plainly as their specs put them, so that the model shares no code with the product.
import { hash } from 'node:crypto';
import type { Json, Signer } from '@pawl/protocol';

export const ZEROS = '0'.repeat(64);

export const digest = (data: string | Uint8Array): string => hash('sha256', data);
export const digestOfHex = (...parts: string[]): string => digest(Buffer.from(parts.join(''), 'hex'));

/** RFC 8785. */
export function jcs(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(jcs).join()}]`;
  if (typeof value !== 'object' || value === null) return JSON.stringify(value);
  const members = Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1));
  return `{${members.map(([key, member]) => `${JSON.stringify(key)}:${jcs(member)}`).join()}}`;
}

/** RFC 6962, section 2.1. Entries and hashes are hex, and ranges half-open. */
export class Tree {
  private readonly roots = new Map<number, string>();

  constructor(private readonly entries: readonly string[]) {}

  root(start: number, end: number): string {
    if (start === end) return digest('');
    const key = start * (this.entries.length + 1) + end;
    const middle = split(start, end);
    const root =
      this.roots.get(key) ??
      (end - start === 1
        ? digestOfHex('00', this.entries[start] ?? '')
        : digestOfHex('01', this.root(start, middle), this.root(middle, end)));
    this.roots.set(key, root);
    return root;
  }

  inclusion(index: number, start: number, end: number): string[] {
    if (end - start === 1) return [];
    const middle = split(start, end);
    return index < middle
      ? [...this.inclusion(index, start, middle), this.root(middle, end)]
      : [...this.inclusion(index, middle, end), this.root(start, middle)];
  }

  consistency(older: number, start: number, end: number): string[] {
    if (older === end) return start === 0 ? [] : [this.root(start, end)];
    const middle = split(start, end);
    return older <= middle
      ? [...this.consistency(older, start, middle), this.root(middle, end)]
      : [...this.consistency(older, middle, end), this.root(start, middle)];
  }
}

/** After the largest power of two that is less than the size. */
function split(start: number, end: number): number {
  let left = 1;
  while (2 * left < end - start) left *= 2;
  return start + left;
}

interface Leaf {
  readonly keyHash: string;
  readonly valueHash: string;
}

const bitOf = (keyHash: string, depth: number): bigint =>
  (BigInt(`0x${keyHash}`) >> BigInt(255 - depth)) & 1n;

/** The sparse Merkle tree of ICS 23's SmtSpec. A null value is no leaf. */
export class StateTree {
  readonly root: string;
  private readonly leaves: readonly Leaf[];

  constructor(private readonly state: Readonly<Record<string, Json>>) {
    this.leaves = Object.entries(state).flatMap(([key, value]) =>
      value === null ? [] : { keyHash: digest(key), valueHash: digest(jcs(value)) },
    );
    this.root = hashOfLeaves(this.leaves, 0);
  }

  path(key: string): { value: Json; siblings: string[]; other: Leaf | null } {
    const [value, siblings] = [this.state[key] ?? null, [] as string[]];
    let { leaves } = this;
    for (let depth = 0; leaves.length > 1; depth++) {
      const isOnPath = ({ keyHash }: Leaf): boolean => bitOf(keyHash, depth) === bitOf(digest(key), depth);
      siblings.unshift(
        hashOfLeaves(
          leaves.filter((leaf) => !isOnPath(leaf)),
          depth + 1,
        ),
      );
      leaves = leaves.filter(isOnPath);
    }
    return { value, siblings, other: value === null ? (leaves[0] ?? null) : null };
  }
}

function hashOfLeaves(leaves: readonly Leaf[], depth: number): string {
  const [first] = leaves;
  if (!first) return ZEROS;
  if (leaves.length === 1) return digestOfHex('00', first.keyHash, first.valueHash);
  const halves = [0n, 1n].map((side) => leaves.filter(({ keyHash }) => bitOf(keyHash, depth) === side));
  return digestOfHex('01', ...halves.map((half) => hashOfLeaves(half, depth + 1)));
}

export const base64OfHex = (hex: string): string => Buffer.from(hex, 'hex').toString('base64');

/** The fields must be in the order in which they are hashed. */
export function signed<Fields extends Record<string, string | number>>(
  kind: 'batch' | 'block',
  origin: string,
  fields: Fields,
  signer: Signer,
): Fields & { hash: string; signature: string } {
  const headerHash = digest([`pawl ${kind} v1`, origin, ...Object.values(fields), ''].join('\n'));
  const signature = Buffer.from(signer.sign(Buffer.from(headerHash, 'hex'))).toString('base64');
  return { ...fields, hash: headerHash, signature };
}

/** C2SP `tlog-checkpoint`, as a `signed-note`. */
export function checkpointOf(origin: string, size: number, root: string, signer: Signer): string {
  const text = `${origin}\n${size}\n${base64OfHex(root)}\n`;
  const keyHash = digest(Buffer.concat([Buffer.from(`${origin}\n\x01`), signer.publicKey]));
  const signature = Buffer.from(signer.sign(Buffer.from(text))).toString('hex');
  return `${text}\n— ${origin} ${base64OfHex(keyHash.slice(0, 8) + signature)}\n`;
}
