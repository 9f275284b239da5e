import { toHex, toUtf8 } from '@pawl/protocol';
import type { SettledBlock } from './events';

/** `pawl` in ASCII, then version 1. */
const PREFIX = '0x7061776c01';

/** The prefix, the block's number in 8 big-endian bytes, its hash, and the checkpoint's text. */
export function postCalldata({ number, hash }: SettledBlock, checkpoint: string): string {
  return PREFIX + number.toString(16).padStart(16, '0') + hash + toHex(toUtf8(checkpoint));
}
