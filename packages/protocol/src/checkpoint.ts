// https://c2sp.org/tlog-checkpoint
import { HASH_BYTES } from '@pawl/hash';
import { fromHex, parseBase64, parseCount, toBase64, toHex } from './encoding';
import { mustHold } from './errors';
import type { Signer, Verifier } from './keys';
import type { TreeHead } from './merkle/verify';
import { parseNote, signNote, verifyNote } from './note';

export interface Checkpoint extends TreeHead {
  readonly origin: string;
}

export function signCheckpoint({ origin, size, root }: Checkpoint, signer: Signer): string {
  return signNote(`${origin}\n${size}\n${toBase64(fromHex(root))}\n`, origin, signer);
}

export function verifyCheckpoint(note: string, key: Verifier): Checkpoint {
  const checkpoint = parseText(verifyNote(note, key));
  const { origin } = checkpoint;
  mustHold(origin === key.origin, `the checkpoint is of ${origin}, not of ${key.origin}`);
  return checkpoint;
}

/** Checks the form alone, and no signature. A witness needs the origin before it can pick a key. */
export function parseCheckpoint(note: string): Checkpoint {
  return parseText(parseNote(note).text);
}

function parseText(text: string): Checkpoint {
  const [origin = '', sizeText = '', rootText, ...extensions] = text.slice(0, -1).split('\n');
  const size = parseCount(sizeText);
  const root = parseBase64(rootText);
  mustHold(origin !== '', 'line 1 of the checkpoint is empty');
  mustHold(size !== undefined, 'line 2 of the checkpoint is not a size');
  mustHold(root?.length === HASH_BYTES, 'line 3 of the checkpoint is not a hash');
  mustHold(!extensions.includes(''), 'the checkpoint has an empty line');
  return { origin, size, root: toHex(root) };
}
