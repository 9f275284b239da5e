// https://c2sp.org/tlog-proof
import { HASH_BYTES } from '@pawl/hash';
import { verifyCheckpoint, type Checkpoint } from './checkpoint';
import { fromHex, parseBase64, parseCount, toBase64, toHex } from './encoding';
import { mustHold } from './errors';
import type { Verifier } from './keys';
import { leafHash } from './merkle/nodes';
import { verifyInclusion } from './merkle/verify';

const HEADER = 'c2sp.org/tlog-proof@v1';

export interface TlogProof {
  readonly index: number;
  readonly hashes: readonly string[];
  /** The signed note, verbatim. */
  readonly checkpoint: string;
}

export function formatTlogProof({ index, hashes, checkpoint }: TlogProof): string {
  return [HEADER, `index ${index}`, ...hashes.map((hash) => toBase64(fromHex(hash))), '', checkpoint].join(
    '\n',
  );
}

/** Checks the form alone. An `extra` line, which nothing signs, is dropped. */
export function parseTlogProof(text: string): TlogProof {
  mustHold(text.startsWith(`${HEADER}\n`), `a proof starts with the line ${HEADER}`);
  const split = text.indexOf('\n\n');
  mustHold(split >= 0, 'the proof has no checkpoint');
  const lines = text.slice(0, split).split('\n').slice(1);
  if (lines[0]?.startsWith('extra '))
    mustHold(
      parseBase64(lines.shift()?.slice('extra '.length)) !== undefined,
      'the extra line is not base64',
    );
  const index = parseCount(/^index (.*)$/.exec(lines.shift() ?? '')?.[1] ?? '');
  mustHold(index !== undefined, 'the proof has no valid index line');
  const hashes = lines.map((line, i) => {
    const hash = parseBase64(line);
    mustHold(hash?.length === HASH_BYTES, `item ${i} of the proof is not a hash`);
    return toHex(hash);
  });
  return { index, hashes, checkpoint: text.slice(split + 2) };
}

/** Throws unless the proof shows that this key signed a tree with this entry, which is in hex, and says where. */
export function verifyTlogProof(
  text: string,
  entry: string,
  key: Verifier,
): Checkpoint & { readonly index: number } {
  const { index, hashes, checkpoint } = parseTlogProof(text);
  const tree = verifyCheckpoint(checkpoint, key);
  verifyInclusion(leafHash(fromHex(entry)), index, tree, hashes);
  return { ...tree, index };
}
