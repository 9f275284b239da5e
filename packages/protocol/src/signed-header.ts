// What batches and blocks share: a hash over lines of text, a signature over that hash, and a link to a parent.
import { sha256Hex } from './digest';
import { fromHex, isCount, isHash, parseBase64, toBase64 } from './encoding';
import { mustHold } from './errors';
import { ZERO_HASH } from './ids';
import type { Signer, Verifier } from './keys';

const COUNTS = ['number', 'start', 'end', 'timestamp'] as const;

type Counts = Readonly<Record<(typeof COUNTS)[number], number>>;

interface Header extends Counts {
  readonly parent: string;
  readonly chainHash: string;
  readonly hash: string;
  readonly signature: string;
}

export interface HeaderFormat<Field extends string> {
  readonly kind: 'batch' | 'block';
  /** The fields that follow the four counts, in the order in which they are hashed. */
  readonly hashes: readonly Field[];
}

export function hashHeader<Field extends string>(
  { kind, hashes }: HeaderFormat<Field>,
  origin: string,
  header: Counts & Readonly<Record<Field, string>>,
): string {
  const values = [...COUNTS, ...hashes].map((field) => header[field]);
  return sha256Hex(`${[`pawl ${kind} v1`, origin, ...values].join('\n')}\n`);
}

export function signHash(hash: string, signer: Signer): string {
  return toBase64(signer.sign(fromHex(hash)));
}

export function verifyHeader<Field extends string>(
  format: HeaderFormat<Field>,
  header: Header & Readonly<Record<Field, string>>,
  key: Verifier,
  parent: Header | undefined,
): void {
  // Headers come off the network, and the text "1" would hash like the number 1.
  mustHold(typeof header === 'object' && header !== null, `a ${format.kind} is missing`);
  for (const field of COUNTS) mustHold(isCount(header[field]), `a ${format.kind} has a malformed ${field}`);
  const name = `${format.kind} ${header.number}`;
  for (const field of format.hashes) mustHold(isHash(header[field]), `${name} has a malformed ${field}`);

  const hash = hashHeader(format, key.origin, header);
  mustHold(header.hash === hash, `${name} does not match its hash, or is not of ${key.origin}`);
  const signature = parseBase64(header.signature);
  mustHold(
    signature !== undefined && key.verify(fromHex(hash), signature),
    `${name} is not signed by ${key.origin}+${key.keyId}`,
  );

  if (header.number === 0) {
    mustHold(header.start === 0 && header.end === 0, `${name} is not empty`);
    mustHold(
      header.parent === ZERO_HASH && header.chainHash === ZERO_HASH,
      `${name} does not start from zeros`,
    );
  } else mustHold(header.start < header.end, `${name} is empty`);

  if (!parent) return;
  const parentName = `${format.kind} ${parent.number}`;
  mustHold(header.number === parent.number + 1, `${name} came after ${parentName}`);
  mustHold(header.parent === parent.hash, `${name} does not name ${parentName} as its parent`);
  mustHold(header.start === parent.end, `${name} does not start where ${parentName} ends`);
  mustHold(header.timestamp >= parent.timestamp, `${name} is older than its parent`);
}
