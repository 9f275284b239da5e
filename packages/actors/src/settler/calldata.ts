import { toHex, toUtf8 } from '@pawl/protocol';
import type { SettledBlock } from './events';

/** `pawl` in ASCII, then version 1. */
const PREFIX = '0x7061776c01';
/** The selector of `post(uint64,bytes32,bytes32[])`. */
const POST = '0xaf9d29a1';
/** The ABI puts a list after the three words of the arguments. */
const PROOF_OFFSET = 3 * 32;

const word = (count: number): string => count.toString(16).padStart(64, '0');

/** The prefix, the block's number in 8 big-endian bytes, its hash, and the checkpoint's text. */
export function postCalldata({ number, hash }: SettledBlock, checkpoint: string): string {
  return PREFIX + number.toString(16).padStart(16, '0') + hash + toHex(toUtf8(checkpoint));
}

/** A call of the settlement contract's `post`. */
export function contractCalldata(size: number, root: string, proof: readonly string[]): string {
  return POST + word(size) + root + word(PROOF_OFFSET) + word(proof.length) + proof.join('');
}
