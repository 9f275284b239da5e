// The body of a request to a witness: https://c2sp.org/tlog-witness
import { HASH_BYTES } from '@pawl/hash';
import { parseCheckpoint } from './checkpoint';
import { fromHex, parseBase64, parseCount, toBase64, toHex } from './encoding';
import { PawlError } from './errors';

const MAX_PROOF_LINES = 63;

export interface AddCheckpoint {
  /** The size of the last checkpoint that the witness cosigned for this log, or 0. */
  readonly oldSize: number;
  /** The consistency proof from `oldSize`, in hex. */
  readonly proof: readonly string[];
  /** The signed checkpoint, verbatim. */
  readonly note: string;
}

export function formatAddCheckpoint({ oldSize, proof, note }: AddCheckpoint): string {
  return [`old ${oldSize}`, ...proof.map((hash) => toBase64(fromHex(hash))), '', note].join('\n');
}

/** Checks the form alone, including the checkpoint's. The witness compares the sizes, once it has checked the signature. */
export function parseAddCheckpoint(body: string): AddCheckpoint {
  const split = body.indexOf('\n\n');
  if (split < 0) throw new PawlError('invalid', 'the request has no empty line before its checkpoint');
  const [first = '', ...lines] = body.slice(0, split).split('\n');
  const oldSize = parseCount(/^old (\d+)$/.exec(first)?.[1] ?? '');
  if (oldSize === undefined) throw new PawlError('invalid', 'line 1 of the request must be "old" and a size');
  if (lines.length > MAX_PROOF_LINES)
    throw new PawlError('invalid', `the request has more than ${MAX_PROOF_LINES} lines of proof`);
  const proof = lines.map((line, i) => {
    const hash = parseBase64(line);
    if (hash?.length !== HASH_BYTES)
      throw new PawlError('invalid', `line ${i + 2} of the request is not a hash in base64`);
    return toHex(hash);
  });
  const note = body.slice(split + 2);
  try {
    parseCheckpoint(note);
  } catch (cause) {
    throw new PawlError('invalid', (cause as Error).message, { cause });
  }
  return { oldSize, proof, note };
}
