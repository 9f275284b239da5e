// The bodies and keys that are Pawl's own, once a chain has system transactions.
import { toUtf8 } from '@pawl/protocol';
import type { KeySpan } from '../block-producer/app-state';

export const SYSTEM_PREFIX = toUtf8('\0pawl system v1\n');

export function hasSystemPrefix(body: Uint8Array): boolean {
  return body[0] === 0 && SYSTEM_PREFIX.every((byte, at) => body[at] === byte);
}

export const RESERVED_PREFIX = '\0pawl/';

export const isReservedKey = (key: string): boolean => key.startsWith(RESERVED_PREFIX);

/** The keys under a prefix that ends with a slash. */
export const spanUnder = (prefix: string): KeySpan => ({ start: prefix, end: `${prefix.slice(0, -1)}0` });

export const RESERVED_KEYS = spanUnder(RESERVED_PREFIX);
